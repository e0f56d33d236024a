# The HTTP API takes cross-origin POSTs from any web page. The web UI does not need it.
frontend.httpAllowedHosts:
  - value: ["none.invalid"]
frontend.enableServerVersionCheck:
  - value: false
# The default of 20 puts up to 50 ms between one activity and the next.
history.transferProcessorMaxPollRPS:
  - value: 1000
