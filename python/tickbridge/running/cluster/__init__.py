"""`--cluster`: runs games on the nodes of a Ray cluster. Only `connect` imports Ray."""

from tickbridge.running.cluster.board import Board
from tickbridge.running.cluster.connection import Actor, Cluster, NodeLostError, connect
from tickbridge.running.cluster.shipment import Shipment

__all__ = ["Actor", "Board", "Cluster", "NodeLostError", "Shipment", "connect"]
