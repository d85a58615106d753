# Built from deploy/Dockerfile, and pushed to your own registry.
image: eragraph:0.2.0
imagePullSecrets: []

# Give one of `url` and `claim`.
store:
  # s3://BUCKET/PREFIX
  url: ""
  # Holds the bucket's settings as variables: AWS_ENDPOINT_URL, AWS_ACCESS_KEY_ID, AWS_SECRET_ACCESS_KEY.
  secret: ""
  # A volume claim with the store at its root, which every node can mount.
  claim: ""

# Give both secrets, or set `insecure`.
security:
  # Holds `token`.
  tokenSecret: ""
  # Holds `tls.crt`, `tls.key` and `ca.crt`. The certificate must be valid for *.NAMESPACE.svc.
  tlsSecret: ""
  # Trust the cluster's network.
  insecure: false

# Each period gets a workload of its own, and may override anything under `partition`. Quote a year: "2024".
#   periods:
#     2024-Q1: {}
#     2024-Q2: {replicas: 2}
periods: {}

partition:
  replicas: 1
  resources:
    requests: {cpu: 50m, memory: 192Mi}
    limits: {memory: 1Gi}
  nodeSelector: {}
  tolerations: []

federator:
  # More than one need `claim`.
  replicas: 1
  # Further flags of `eragraph federator serve`, such as [--llm=MODEL, --llm-url=URL].
  args: []
  # Holds further variables, such as ERAGRAPH_LLM_KEY.
  secret: ""
  # Lines in the format of a store's overrides.txt.
  overrides: ""
  # Keeps the known members, the alignment, saved answers and briefs: a volume claim that every replica can write
  # (ReadWriteMany, with file locks), or else a new one of this size and class.
  claim: ""
  storage: 2Gi
  storageClass: ""
  resources:
    requests: {cpu: 500m, memory: 512Mi}
    limits: {memory: 2Gi}
  nodeSelector: {}
  tolerations: []

# Each runs `eragraph index ARGS` into the store, once, and again whenever it is changed.
#   builds:
#     2024-q3: {claim: documents, args: [/documents/2024-Q3]}
builds: {}

build:
  # A volume claim to mount at /documents. Web addresses need none.
  claim: ""
  # Holds further variables, such as ERAGRAPH_LLM_KEY.
  secret: ""
  resources:
    requests: {cpu: "2", memory: 1Gi}
    limits: {memory: 4Gi}
  nodeSelector: {}
  tolerations: []

serviceAccountName: ""
