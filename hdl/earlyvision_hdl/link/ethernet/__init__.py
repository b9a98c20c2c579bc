"""A network stack that only replies: to its host's datagrams, to neighbour solicitations and to pings.

    pins ⇄ Rmii ⇄ Mac ─→ Parser ──────────────────────────────→ requests
                   ↑       ↓ FrameCache
    pins ⇄ Phy     └──── Builder ←───────── DatagramQueue ←──── replies

Only `Rmii` knows the width of the PHY's pins or uses its clock.
"""
