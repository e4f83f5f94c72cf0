name: natron-salt
arch: all
version: ${VERSION}
section: admin
maintainer: The Natron maintainers
license: Apache-2.0
description: |
  Salt's command and service names for Natron
  It takes the place of Salt's own packages.
depends: [natron]
provides: [salt-minion, salt-master, salt-common, salt-api, salt-ssh]
conflicts: [salt-minion, salt-master, salt-common, salt-api, salt-ssh]
overrides:
  rpm:
    provides: [salt-minion, salt-master, salt, salt-api, salt-ssh]
    conflicts: [salt-minion, salt-master, salt, salt-api, salt-ssh]
  deb:
    replaces: [salt-minion, salt-master, salt-common]
contents:
  - {src: deploy/config/master, dst: /etc/salt/master, type: "config|noreplace"}
  - {src: deploy/config/minion, dst: /etc/salt/minion, type: "config|noreplace"}
  - {dst: /etc/salt/master.d, type: dir}
  - {dst: /etc/salt/minion.d, type: dir}
  - {src: dist/share/salt, dst: /usr/share, type: tree}
  - {src: natron, dst: /usr/bin/salt, type: symlink}
  - {src: natron, dst: /usr/bin/salt-api, type: symlink}
  - {src: natron, dst: /usr/bin/salt-call, type: symlink}
  - {src: natron, dst: /usr/bin/salt-cp, type: symlink}
  - {src: natron, dst: /usr/bin/salt-key, type: symlink}
  - {src: natron, dst: /usr/bin/salt-master, type: symlink}
  - {src: natron, dst: /usr/bin/salt-minion, type: symlink}
  - {src: natron, dst: /usr/bin/salt-proxy, type: symlink}
  - {src: natron, dst: /usr/bin/salt-run, type: symlink}
  - {src: natron, dst: /usr/bin/salt-ssh, type: symlink}
  - {src: natron-master.service, dst: /usr/lib/systemd/system/salt-master.service, type: symlink}
  - {src: natron-minion.service, dst: /usr/lib/systemd/system/salt-minion.service, type: symlink}
  - {src: natron-api.service, dst: /usr/lib/systemd/system/salt-api.service, type: symlink}
  - {src: natron-proxy@.service, dst: /usr/lib/systemd/system/salt-proxy@.service, type: symlink}
