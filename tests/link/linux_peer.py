"""Makes Linux's own stack the peer of a virtual board, in a fresh network namespace. It prints JSON."""

import fcntl
import json
import os
import socket
import struct
import subprocess
import sys
import time

import earlyvision
from earlyvision.diagnostics.demo import compare_with_model
from earlyvision_hdl.spec.ethernet import ip_address
from earlyvision_sim.model.surface.stimulus import random_job
from earlyvision_sim.virtual import serve

TUNSETIFF, IFF_TAP, IFF_NO_PI = 0x400454CA, 0x0002, 0x1000
ECHO_REQUEST, ECHO_REPLY = 128, 129
WAIT_SECONDS = 30


def ip(words):
    return subprocess.check_output(["ip", *words.split()], text=True)


def plug_in(name):
    """Return the cable of a new interface, once that can send."""
    cable = os.open("/dev/net/tun", os.O_RDWR)
    fcntl.ioctl(cable, TUNSETIFF, struct.pack("16sH22x", name.encode(), IFF_TAP | IFF_NO_PI))
    ip(f"link set {name} up")
    ip(f"address add fe80::1/64 dev {name} nodad")
    while "ff00::/8" not in ip(f"-6 route show table local dev {name}"):
        time.sleep(0.05)
    return cable


def ping(address, data):
    """Return the data of the echo. The kernel makes the request's checksum, and checks the reply's."""
    with socket.socket(socket.AF_INET6, socket.SOCK_RAW, socket.IPPROTO_ICMPV6) as icmp:
        icmp.settimeout(WAIT_SECONDS)
        icmp.connect(address)
        icmp.send(bytes([ECHO_REQUEST, 0, 0, 0]) + data)
        while (reply := icmp.recv(2048))[0] != ECHO_REPLY:
            pass
    return reply[4:]


def main():
    if ip("link show up"):
        sys.exit("the driver tries every interface, so this must run in a network namespace of its own")
    _, cable = plug_in("elsewhere"), plug_in("board")
    job = random_job(1, 40, 60, steps=1, levels=1)
    with serve("ulx3s-12f", "surface", cable=cable) as path, earlyvision.open_device(path) as device:
        connection = device.driver.connection
        assert connection.why_serial is None, connection.why_serial
        board = socket.inet_ntop(socket.AF_INET6, ip_address(connection.suffix))
        echoes = []
        for data in (bytes(range(60)), bytes(range(201))):
            ip("neighbour flush dev board")
            echoes.append(ping((board, 0, 0, socket.if_nametoindex("board")), data) == data)
        run = device.run(job)
        found = {"echoes": echoes, "link": run.report.link, "damaged": connection.ethernet_status().damaged}
    print(json.dumps(found | {"differences": compare_with_model(job, run.result)[1]}))


if __name__ == "__main__":
    main()
