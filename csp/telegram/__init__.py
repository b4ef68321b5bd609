"""The room as a Telegram bot: an ordinary client of the gateway, with the owner's token.

`bot` polls Telegram and hands each update to `inbox`. Each paired chat has one `outbox`, its only
writer, which reads the timeline at its own pace. `store` holds what a restart must know.

May import `csp.launcher` and the layers below it, but never
`csp.gateway`, `csp.catalog` or `csp.modes`: it reaches a room through `csp.client`.
"""
