"""The room as a Telegram bot: an ordinary client of the gateway, with the owner's token.

`bot` polls Telegram and hands each update to `inbox`. Each paired chat has one `outbox`, its only
writer, which reads the timeline at its own pace. `store` holds what a restart must know.
"""
