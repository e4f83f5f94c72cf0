# Run by Salt, on a master where Natron's master is running too:
#   salt-run state.orchestrate natron pillar='{natron: {target: "web*"}}'
# It starts Natron beside Salt on those minions, and accepts the keys that they report through Salt.
{% set target = salt['pillar.get']('natron:target', '*') %}
{% set here = '-c ' ~ (opts['config_dir'] | quote) %}
{% set keys = salt['cmd.run_stdout']('natron key ' ~ here ~ ' -f master.pub --out=json') | load_json %}

install:
  salt.state:
    - tgt: {{ target | json }}
    - tgt_type: compound
    - sls: natron.minion
    - batch: {{ salt['pillar.get']('natron:batch', 50) }}
    - pillar:
        natron:
          port: {{ opts['natron']['ret_port'] }}
          finger: {{ keys['local']['master.pub'] | json }}

enrol:
  cmd.run:
    - name: >-
        salt {{ here }} -C {{ target | quote }} --static --out=json cmd.run_stdout template=jinja
        'natron call --local -c {{ '{{ opts.config_dir }}' }} --out=newline_values_only key.public'
        | natron key {{ here }} --import
    - require:
      - salt: install
