proxy:
  proxytype: dummy
