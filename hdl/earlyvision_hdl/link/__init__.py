"""The board's end of the link: bytes from a UART become requests, and replies become bytes.

rx → Uart → Deframer → Inbox → Server → Framer → Uart → tx
"""
