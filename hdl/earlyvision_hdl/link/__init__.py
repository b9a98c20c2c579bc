"""The board's end of the link: bytes from a UART become requests, and replies become bytes.

rx → Uart → Deframer → PacketFifo → Server → Framer → Uart → tx

The server reads and writes the frame store through a `Dma`, or a `CodedDma` if the image has a codec.
"""
