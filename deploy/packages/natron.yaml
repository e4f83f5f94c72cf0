name: natron
arch: ${ARCH}
version: ${VERSION}
section: admin
maintainer: The Natron maintainers
license: Apache-2.0
description: |
  Salt, rebuilt in Go over NATS
  This package installs beside Salt. natron-salt adds the salt* command names.
contents:
  - {src: "dist/${ARCH}/natron", dst: /usr/bin/natron, expand: true, file_info: {mode: 0755}}
  - {src: deploy/systemd/*.service, dst: /usr/lib/systemd/system/}
  - {src: dist/share/natron, dst: /usr/share, type: tree}
  - {src: deploy/config/*, dst: /usr/share/natron/config/}
  - {src: deploy/cluster/*, dst: /usr/share/natron/cluster/}
  - {src: deploy/migrate/natron/*, dst: /usr/share/natron/migrate/natron/}
  - {src: docs, dst: /usr/share/doc/natron, type: tree}
  - {src: LICENSE, dst: /usr/share/doc/natron/copyright}
scripts:
  postinstall: deploy/packages/postinstall
  preremove: deploy/packages/preremove
