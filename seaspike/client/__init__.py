"""The sender's half of the delivery promise: ``Client`` and ``AsyncClient``."""

from seaspike.client.asynchronous import AsyncClient
from seaspike.client.blocking import Client
from seaspike.client.messages import Message
from seaspike.client.problems import Refusal, Result, ServiceError

__all__ = ["AsyncClient", "Client", "Message", "Refusal", "Result", "ServiceError"]
