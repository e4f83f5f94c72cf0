database-folder:
  file.directory:
    - name: {{ grains['home'] }}/data
    - mode: '0700'
