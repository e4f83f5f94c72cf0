"""This machine's addresses, by the network functions."""

from __future__ import annotations

from functools import partial

from natron_loader import call

interfaces = partial(call, "network.interfaces")
ip_addrs = partial(call, "network.ip_addrs")
ip_addrs6 = partial(call, "network.ip_addrs6")
subnets = partial(call, "network.subnets")
hw_addr = partial(call, "network.hw_addr")
get_fqhostname = partial(call, "network.get_fqdn")
