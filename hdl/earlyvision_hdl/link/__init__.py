"""The board's end of the link: bytes from a UART or a PHY become requests, and replies become bytes.

    Uart → Deframer ─┐                      ┌─ Server ─────┐    ┌─ Framer → Uart
                     ├─ PacketFifo → Router ┼─ Uploader ───┼────┤
           Ethernet ─┘                      └─ Downloader ─┘    └─ Ethernet

An image with no codec has only the top row, without the router.
"""
