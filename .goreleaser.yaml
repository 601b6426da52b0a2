version: 2
project_name: muster

before:
  hooks:
    - make manuals

builds:
  - env: [CGO_ENABLED=0]
    goos: [linux, darwin]
    goarch: [amd64, arm64]
    flags: [-trimpath]
    ldflags: ["-s -w -X main.version={{ .Version }}"]
    mod_timestamp: "{{ .CommitTimestamp }}"

archives:
  - formats: [tar.gz]
    files:
      - LICENSE
      - README.md
      - CHANGELOG.md
      - docs
      - {src: .build/man/*, dst: man, strip_parent: true}
      - {src: .build/completions/*, dst: completions, strip_parent: true}

nfpms:
  - formats: [deb]
    maintainer: The muster maintainers
    license: MIT
    section: devel
    description: |-
      tmux dashboard for coding agents and their workflows
      Shows which Claude Code, Codex, opencode, Pi and Gemini CLI agents are
      working and which need you, and groups the agents of one workflow
      by phase.
    recommends: [tmux (>= 3.2), git (>= 1:2.34)]
    suggests: [openssh-client]
    contents:
      - {src: .build/man/*.1, dst: /usr/share/man/man1/}
      - {src: .build/completions/muster.bash, dst: /usr/share/bash-completion/completions/muster}
      - {src: .build/completions/_muster, dst: /usr/share/zsh/vendor-completions/_muster}
      - {src: .build/completions/muster.fish, dst: /usr/share/fish/vendor_completions.d/muster.fish}
      - {src: LICENSE, dst: /usr/share/doc/muster/copyright}

checksum:
  name_template: checksums.txt

snapshot:
  version_template: "{{ incpatch .Version }}-dev.{{ envOrDefault \"COMMIT\" \"0\" }}"

changelog:
  disable: true

release:
  disable: true
