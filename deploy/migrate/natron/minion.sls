# Applied by natron/init.sls. Put the package beside this file, as natron-ARCH.deb or natron-ARCH.rpm,
# where ARCH is the osarch grain.
{% from 'natron/map.jinja' import settings, pid_file, is_running with context %}

natron:
  pkg.installed:
    - sources:
      - natron: salt://natron/natron-{{ grains['osarch'] }}.{{ 'deb' if grains['os_family'] == 'Debian' else 'rpm' }}

natron-settings:
  file.serialize:
    - name: {{ settings }}
    - serializer: yaml
    - makedirs: true
    - dataset:
        natron:
          id: {{ opts['id'] | json }}
          master_port: {{ pillar['natron']['port'] }}
          master_finger: {{ pillar['natron']['finger'] | json }}
          # Salt still does these, and they must not be done twice.
          schedule: {enabled: false}
          beacons: {enabled: false}
          startup_states: ''

natron-minion:
{%- if grains.get('init') == 'systemd' %}
  service.running:
    - enable: true
{%- else %}
  cmd.run:
    - name: natron minion -d -c {{ opts['config_dir'] | quote }} --pid-file {{ pid_file | quote }}
    - unless: {{ is_running | json }}
{%- endif %}
    - require:
      - pkg: natron
      - file: natron-settings
