title: missing keys, nulls and numbers
goTemplate: true
generators:
  - list: { elements: [{ name: a, nothing: null, big: 12345678, map: { k: [1, null] } }] }
template:
  metadata:
    name: '{{.name}}'
    labels: { '{{.name}}.io/key': '{{.name}}' }
    annotations:
      { all: '{{.missing}} {{.missing.deeper}} {{.nothing}} {{.big}} {{int .big}} {{.map}} {{index . "x"}}' }
---
title: missingkey=error
goTemplate: true
goTemplateOptions: [missingkey=error]
generators: [{ list: { elements: [{ name: a }] } }]
template: { metadata: { name: '{{.name}}', annotations: { a: '{{.missing | default "x"}}' } } }
---
title: plain templates
generators:
  - list:
      elements: [{ name: a, text: "\"q\" \\ {{name}}\n", values: { v: w } }]
      elementsYaml: '[{name: b, text: c}]'
template:
  metadata:
    name: '{{name}}'
    annotations: { all: '{{ text }} {{values.v}} {{unknown}} {{}} {{{name}}}', open: '{{name' }
---
title: an element without parameters
goTemplate: true
generators: [{ list: { elements: [{}] } }]
template: { metadata: { name: a } }
---
title: cluster labels and values
goTemplate: true
generators:
  - clusters:
      selector: { matchExpressions: [{ key: environment, operator: NotIn, values: [dev] }] }
      values: { at: '{{.name}}-{{.metadata.labels.environment}}' }
    selector: { matchExpressions: [{ key: values.at, operator: NotIn, values: [cluster-03-prod] }] }
template:
  metadata:
    name: '{{.nameNormalized}}'
    annotations: { all: '{{toJson .}} [{{index .metadata.labels "none"}}] {{.metadata.labels.none}}' }
---
title: flatList
goTemplate: true
generators: [{ clusters: { flatList: true, values: { v: '{{.name}}' } } }]
template:
  metadata:
    name: all
    annotations:
      { all: '{{$l := list}}{{range .clusters}}{{$l = append $l .values.v}}{{end}}{{sortAlpha $l}}' }
---
title: Git files and directories, with a prefix
goTemplate: true
generators:
  - matrix:
      generators:
        - git:
            repoURL: REPOSITORY
            revision: HEAD
            files: [{ path: 'applicationset/*/config.json' }]
            pathParamPrefix: file
            values: { v: '{{.cluster.name}}' }
        - git:
            repoURL: REPOSITORY
            revision: HEAD
            directories: [{ path: '*/*/list-generator/*/*-{{.file.path.basename}}' }]
            values: { w: '{{.path.basename}}' }
template: { metadata: { name: '{{.path.basename}}', annotations: { all: '{{toJson .}}' } } }
---
title: Git files in plain templates
generators:
  - git: { repoURL: REPOSITORY, revision: '', files: [{ path: '*elementsYaml-example.yaml' }] }
template:
  metadata:
    name: '{{path.filenameNormalized}}'
    annotations: { all: '{{key.components.1.name}} {{path}} {{path[1]}} {{path.filename}} {{key}}' }
---
title: elementsYaml from a Git file
goTemplate: true
generators:
  - matrix:
      generators:
        - git: { repoURL: REPOSITORY, revision: HEAD, files: [{ path: '*elementsYaml-example.yaml' }] }
        - list: { elements: [], elementsYaml: '{{.key.components | toJson}}' }
template: { metadata: { name: '{{.name}}', annotations: { all: '{{toYaml .}}' } } }
---
title: overlapping parameters in a matrix and a merge
goTemplate: true
generators:
  - merge:
      mergeKeys: [name]
      generators:
        - matrix:
            generators:
              - list: { elements: [{ name: a, both: first, map: { x: 1, z: '' }, list: [1] }, { name: b }] }
              - list: { elements: [{ both: second, map: { w: 2, z: z }, list: [2, 3], 'on': true }] }
        - list: { elements: [{ name: a, map: { x: 0 }, list: [], 'on': false, both: null }, { name: c }] }
template: { metadata: { name: '{{.name}}', annotations: { all: '{{toJson .}}' } } }
---
title: conflicting parameters in a plain matrix
generators:
  - matrix: { generators: [{ list: { elements: [{ name: a }] } }, { list: { elements: [{ name: b }] } }] }
template: { metadata: { name: '{{name}}' } }
---
title: a selector inside a matrix, filled from the first generator
goTemplate: true
generators:
  - matrix:
      generators:
        - list: { elements: [{ env: dev }, { env: prod }, { env: preprod }] }
          selector: { matchExpressions: [{ key: env, operator: In, values: [dev, prod] }] }
        - clusters: { selector: { matchLabels: { environment: '{{.env}}' } } }
template: { metadata: { name: '{{.env}}-{{.name}}' } }
---
title: duplicate names
generators: [{ list: { elements: [{ name: a }, { name: a }] } }]
template: { metadata: { name: '{{name}}' } }
---
title: a generator's template
generators:
  - list:
      elements: [{ name: a }]
      template:
        metadata: { labels: { both: generator, own: '{{name}}' } }
        spec:
          project: ''
          destination: { namespace: '{{name}}' }
          source: { repoURL: '', helm: { valueFiles: [own.yaml], valuesObject: { own: 1 } } }
template:
  metadata: { name: '{{name}}', labels: { both: set, base: set } }
  spec:
    source:
      repoURL: REPOSITORY
      helm: { releaseName: base, valueFiles: [base.yaml], valuesObject: { base: 1 } }
---
title: empty fields
syncPolicy: { preserveResourcesOnDeletion: true }
generators: [{ list: { elements: [{ name: a, none: '' }] } }]
template:
  metadata: { name: '{{name}}', labels: {}, namespace: elsewhere }
  spec:
    source:
      repoURL: REPOSITORY
      path: '{{none}}'
      directory: { recurse: false }
      kustomize: { images: [] }
      helm:
        skipCrds: false
        parameters: [{ name: p, value: '{{none}}' }]
        valuesObject: { '{{name}}': ['{{name}}', '', false, 0, null] }
    syncPolicy: { automated: { prune: false }, syncOptions: [], retry: { limit: 0 } }
    revisionHistoryLimit: 0
---
title: templatePatch
goTemplate: true
generators:
  - list:
      { elements: [{ name: a, auto: true, files: [x.yaml, z.yaml] }, { name: b, auto: false, files: [] }] }
template:
  metadata: { name: '{{.name}}', labels: { kept: a, dropped: b } }
  spec:
    source: { repoURL: REPOSITORY, helm: { valueFiles: [base.yaml], valuesObject: { a: 1, b: 2 } } }
templatePatch: |
  metadata:
    labels: {dropped: null, added: '{{.name}}'}
    finalizers: [example.com/own]
  spec:
    project: prod
    destination: {$patch: replace, server: https://kubernetes.default.svc}
    source:
      helm:
        valuesObject: {b: null, c: {d: null, e: 3}}
        valueFiles:
        {{- range .files}}
          - {{.}}
        {{- end}}
    {{- if .auto}}
    syncPolicy: {automated: {prune: {{.auto}}}}
    {{- end}}
---
title: plugin
goTemplate: true
generators:
  - plugin: { configMapRef: { name: plugin }, input: { parameters: { a: b } }, values: { v: '{{.name}}' } }
template: { metadata: { name: '{{.name}}', annotations: { all: '{{toJson .}}' } } }
---
title: GitHub pull requests
goTemplate: true
generators:
  - pullRequest:
      github: { api: SERVICE, owner: acme, repo: web, tokenRef: { secretName: service, key: token } }
template: { metadata: { name: 'pr-{{.number}}', annotations: { all: '{{.}}' } } }
---
title: GitLab merge requests, filtered
goTemplate: true
generators:
  - pullRequest:
      gitlab:
        { api: SERVICE, project: acme/web, labels: [preview], tokenRef: { secretName: service, key: token } }
      filters: [{ branchMatch: ^Feat, targetBranchMatch: main }, { titleMatch: '"[23]"' }]
template: { metadata: { name: 'pr-{{.number}}', annotations: { all: '{{.}}' } } }
---
title: GitHub repositories
goTemplate: true
generators:
  - scmProvider:
      github:
        { api: SERVICE, organization: acme, allBranches: true, tokenRef: { secretName: service, key: token } }
      filters: [{ labelMatch: deploy }, { pathsExist: [deploy/] }, { branchMatch: ^release }]
template:
  metadata:
    name: '{{.repository}}-{{.branchNormalized}}'
    annotations: { all: '{{omit . "repository_id"}} {{.repository_id}}' }
---
title: GitLab projects
goTemplate: true
generators:
  - scmProvider:
      gitlab: { api: SERVICE, group: acme, tokenRef: { secretName: service, key: token } }
      cloneProtocol: https
      filters: [{ pathsDoNotExist: [deploy] }]
template: { metadata: { name: '{{.repository}}', annotations: { all: '{{.}}' } } }
---
# This comes last: in Argo CD, `slugify N false` also changes the branch_slug of every later pull request.
title: Argo CD's own functions
goTemplate: true
generators:
  - list:
      elements:
        - { name: a, text: 'feat/my_Feature..Branch--with Ünïcode-and-a-very-long-tail-that-goes-on-and-on' }
        - { name: b, text: '--Averyveryverylongfirstwordwithoutanybreak.x' }
        - { name: c, text: 'abcdefgh--j' }
template:
  metadata:
    name: '{{.name}}'
    annotations:
      normalize: '{{normalize .text}}'
      slugify: '{{slugify .text}} {{slugify 9 .text}} {{slugify 23 true .text}} {{slugify 0 .text}}'
      blunt: '{{slugify 9 false .text}} {{slugify 10 false .text}} {{slugify 23 false .text}}'
      yaml: '{{fromYaml "a: [1, 2.5, yes, 12345678]" | toYaml}} {{fromYamlArray "- x"}} {{fromYaml ""}}'
