# An API seat. No program is wrapped, so there is no screen to describe.
kind: model
