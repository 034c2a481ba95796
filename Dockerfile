# Any Debian-like image with python3 (3.11 or later) and its venv module will do.
ARG BASE=python:3.11-slim-bookworm

FROM ${BASE} AS build
WORKDIR /src
RUN python3 -m venv /opt/seaspike
ENV PATH=/opt/seaspike/bin:$PATH PIP_NO_CACHE_DIR=1 PIP_DISABLE_PIP_VERSION_CHECK=1

# The dependencies have a layer of their own, so that a change of code does not fetch them again.
COPY pyproject.toml constraints.txt ./
RUN python -c "import tomllib; \
print(*tomllib.load(open('pyproject.toml', 'rb'))['project']['dependencies'], sep='\n')" > needs.txt \
 && pip install --quiet --no-compile --constraint constraints.txt --requirement needs.txt

COPY . .
RUN pip install --quiet --no-compile --no-deps . \
 && pip uninstall --quiet --yes pip setuptools \
 && find /opt/seaspike/lib -type d -name tests -prune -exec rm -r {} + \
 && python -m compileall -q /opt/seaspike/lib/*/site-packages/seaspike*

# Run the service until it is ready, which compiles just the kernels and bytecode that it uses.
# The cache goes by path, so -P makes it import the installed package, and not the one in /src.
RUN NUMBA_CACHE_DIR=/kernels python -P -c "import asyncio; \
from seaspike_app.config import Config; from seaspike_app.server import serve; \
serve(Config.parse(port=0), lambda url: asyncio.sleep(0))"

FROM ${BASE}
RUN useradd --uid 10001 --create-home seaspike
COPY --from=build /opt/seaspike /opt/seaspike
# numba passes over a cache that it cannot write to, so this one belongs to the user. It is for
# the CPU that built the image; on another, a new container compiles before it reports ready.
COPY --from=build --chown=10001 /kernels /kernels
ENV PATH=/opt/seaspike/bin:$PATH NUMBA_CACHE_DIR=/kernels SEASPIKE_HOST=0.0.0.0 SEASPIKE_PORT=8000
USER 10001
WORKDIR /home/seaspike

EXPOSE 8000
HEALTHCHECK --interval=10s --timeout=5s --start-period=180s CMD ["python", "-c", \
    "import http.client, os, sys; \
api = http.client.HTTPConnection('127.0.0.1', int(os.environ['SEASPIKE_PORT'])); \
api.request('GET', '/readyz'); sys.exit(api.getresponse().status != 200)"]
ENTRYPOINT ["seaspike"]
CMD ["serve"]
