// Starts Swagger UI. Its calls carry the token that the dashboard was given in this tab.

import { authorization } from "./api.js";

SwaggerUIBundle({
  url: "openapi.json",
  dom_id: "#swagger",
  validatorUrl: null,
  showMutatedRequest: false, // which would print the token in the curl example
  requestInterceptor: (request) => ({ ...request, headers: { ...request.headers, ...authorization() } }),
});
