# Written by ../files.test.ts.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: links.config.podferry.dev
spec:
  group: config.podferry.dev
  scope: Namespaced
  names:
    kind: Link
    plural: links
    singular: link
    categories:
      - podferry
  versions:
    - name: v1
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns:
        - name: Ready
          type: string
          jsonPath: .status.conditions[?(@.type=="Ready")].status
        - name: Reason
          type: string
          jsonPath: .status.conditions[?(@.type=="Ready")].reason
        - name: Mirrors
          type: integer
          jsonPath: .status.mirrors
        - name: Shard
          type: string
          jsonPath: .spec.shard
          priority: 1
        - name: On-Delete
          type: string
          jsonPath: .spec.onDelete
          priority: 1
        - name: Age
          type: date
          jsonPath: .metadata.creationTimestamp
        - name: Message
          type: string
          jsonPath: .status.conditions[?(@.type=="Ready")].message
      schema:
        openAPIV3Schema:
          type: object
          description: Lends this cluster's nodes to the tenant of the same name.
          required:
            - spec
          properties:
            spec:
              type: object
              required:
                - tenant
              properties:
                tenant:
                  type: object
                  description: The cluster where people submit pods. It has the Link's name.
                  required:
                    - kubeconfigSecret
                  properties:
                    apiServer:
                      description: "Where this tenant's pods reach its API. Default: the kubeconfig's server."
                      x-kubernetes-int-or-string: true
                    domain:
                      description: "The cluster's DNS domain. Default: cluster.local."
                      x-kubernetes-int-or-string: true
                    kubelet:
                      type: object
                      description: Turns on kubectl logs, exec, attach and port-forward in this tenant.
                      required:
                        - listen
                      properties:
                        listen:
                          description: HOST:PORT, such as 0.0.0.0:10250.
                          x-kubernetes-int-or-string: true
                        advertise:
                          description: "The address at which the tenant's API server reaches that port. Default: the host of listen."
                          x-kubernetes-int-or-string: true
                        addressType:
                          type: string
                          description: Mirrors keep their nodes' addresses, and have advertise as this type. The API server must prefer it.
                          enum:
                            - ExternalDNS
                            - InternalDNS
                            - ExternalIP
                            - Hostname
                        tls:
                          type: object
                          description: "Default: a self-signed certificate."
                          properties:
                            certFile:
                              description: The serving certificate.
                              x-kubernetes-int-or-string: true
                            keyFile:
                              description: The key of that certificate.
                              x-kubernetes-int-or-string: true
                            signerName:
                              description: Gets the certificate by a signing request to this signer.
                              x-kubernetes-int-or-string: true
                    kubeconfigSecret:
                      type: object
                      description: How podferry reaches the tenant. The kubeconfig may run no program and name no file.
                      required:
                        - name
                      properties:
                        name:
                          description: A Secret in the Link's namespace.
                          x-kubernetes-int-or-string: true
                        key:
                          description: "Its key that holds the kubeconfig. Default: value."
                          x-kubernetes-int-or-string: true
                onDelete:
                  type: string
                  description: keep (the default) leaves the pods running. down removes all that podferry made, but never data.
                  enum:
                    - keep
                    - down
                shard:
                  description: Leaves this link to `podferry up --shard NAME`.
                  x-kubernetes-int-or-string: true
                nodes:
                  type: object
                  description: Which nodes are lent, and how their mirrors look.
                  properties:
                    selector:
                      description: "The host nodes to lend, in kubectl's syntax. Default: the workers, or else all nodes."
                      x-kubernetes-int-or-string: true
                    name:
                      description: The mirrors' name, with {node} for the host node's.
                      x-kubernetes-int-or-string: true
                    labels:
                      type: object
                      description: Added to the mirrors.
                      x-kubernetes-preserve-unknown-fields: true
                    dropLabels:
                      type: array
                      description: The host's labels that mirrors do not get, with * for any text.
                      items:
                        x-kubernetes-int-or-string: true
                    taints:
                      type: array
                      description: "Added to the mirrors, as key[=value]:effect. Default: an opt-in taint, if the tenant has nodes."
                      items:
                        x-kubernetes-int-or-string: true
                    onHostLoss:
                      type: string
                      description: Whether the pods of a lost host are moved, or left where they are.
                      enum:
                        - evict
                        - hold
                pods:
                  type: object
                  description: Which pods are forwarded, and what they may do.
                  properties:
                    namespaces:
                      description: "A selector on the tenant's namespaces. Default: all."
                      x-kubernetes-int-or-string: true
                    tolerations:
                      type: array
                      description: Added to every host pod, as key[=value][:effect] or in Kubernetes' object form.
                      items:
                        x-kubernetes-preserve-unknown-fields: true
                        properties:
                          key:
                            description: "Unset: every key."
                            x-kubernetes-int-or-string: true
                          operator:
                            type: string
                            description: "Default: Equal."
                            enum:
                              - Equal
                              - Exists
                          value:
                            description: What Equal compares with.
                            x-kubernetes-int-or-string: true
                          effect:
                            type: string
                            description: "Unset: every effect."
                            enum:
                              - NoSchedule
                              - PreferNoSchedule
                              - NoExecute
                          tolerationSeconds:
                            type: integer
                            description: How long a NoExecute taint is borne.
                            minimum: 0
                            maximum: 9007199254740991
                    security:
                      type: string
                      description: The Pod Security level of the host namespaces.
                      enum:
                        - privileged
                        - baseline
                        - restricted
                    volumes:
                      type: array
                      description: Volume types allowed beyond the harmless ones.
                      items:
                        type: string
                        enum:
                          - awsElasticBlockStore
                          - azureDisk
                          - azureFile
                          - cephfs
                          - cinder
                          - configMap
                          - csi
                          - downwardAPI
                          - emptyDir
                          - ephemeral
                          - fc
                          - flexVolume
                          - flocker
                          - gcePersistentDisk
                          - gitRepo
                          - glusterfs
                          - hostPath
                          - image
                          - iscsi
                          - nfs
                          - persistentVolumeClaim
                          - photonPersistentDisk
                          - portworxVolume
                          - projected
                          - quobyte
                          - rbd
                          - scaleIO
                          - secret
                          - storageos
                          - vsphereVolume
                    placement:
                      type: string
                      description: Whether the host's scheduler admits a pod to its node, or the pod gets nodeName.
                      enum:
                        - scheduler
                        - direct
                    placementTimeout:
                      description: How long a host pod may be unschedulable before its pod fails.
                      x-kubernetes-int-or-string: true
                    patch:
                      type: object
                      description: A strategic merge patch on every host pod.
                      x-kubernetes-preserve-unknown-fields: true
                    patchAnnotation:
                      type: boolean
                      description: Lets a pod carry its own patch in podferry.dev/patch.
                    dropMarks:
                      type: array
                      description: The labels and annotations that host pods do not get, with * for any text.
                      items:
                        x-kubernetes-int-or-string: true
                    systemDaemonSets:
                      type: boolean
                      description: Forwards the DaemonSet pods of kube-system too.
                    budgets:
                      description: Makes a drain of the host honour the tenant's disruption budgets.
                      x-kubernetes-preserve-unknown-fields: true
                      properties:
                        maxBlock:
                          description: How long a budget may hold a cordoned node.
                          x-kubernetes-int-or-string: true
                    priorityClasses:
                      type: array
                      description: The host's classes onto which the tenant's priorities are mapped.
                      items:
                        x-kubernetes-int-or-string: true
                storage:
                  description: Gives the tenant's claims volumes on the host. true takes the defaults.
                  x-kubernetes-preserve-unknown-fields: true
                  properties:
                    classes:
                      type: array
                      description: "The host's classes that it lends. Default: its default class."
                      items:
                        x-kubernetes-int-or-string: true
                    standFor:
                      type: object
                      description: Classes of the tenant's own, each with the host's class that serves it on mirrors.
                      x-kubernetes-preserve-unknown-fields: true
                dns:
                  description: Gives the tenant a DNS of its own on the host. true takes the defaults.
                  x-kubernetes-preserve-unknown-fields: true
                  properties:
                    image:
                      description: CoreDNS 1.8.4 or later.
                      x-kubernetes-int-or-string: true
                    replicas:
                      type: integer
                      description: How many DNS pods the tenant gets.
                      minimum: 1
                      maximum: 100
                    hostsImage:
                      description: An image with sed, such as busybox. With it, a pod's own full name in /etc/hosts is the tenant's.
                      x-kubernetes-int-or-string: true
                    hostServices:
                      type: object
                      description: Names in the tenant, each with the host's Service that it means, as SERVICE.NAMESPACE.
                      x-kubernetes-preserve-unknown-fields: true
                expose:
                  description: Ingresses, routes, load balancers and node ports.
                  x-kubernetes-preserve-unknown-fields: true
                  properties:
                    hostnames:
                      type: array
                      description: The hostnames that are this tenant's. A leading * is one or more labels.
                      items:
                        x-kubernetes-int-or-string: true
                    ingressClass:
                      description: The host's class under which Ingresses are carried.
                      x-kubernetes-int-or-string: true
                    gateways:
                      type: array
                      description: The host's Gateways that routes may name, as NAMESPACE/NAME.
                      items:
                        x-kubernetes-int-or-string: true
                    loadBalancers:
                      type: integer
                      description: "How many LoadBalancer Services are carried. Default: 0."
                      minimum: 0
                      maximum: 1000
                    nodePorts:
                      description: The node ports that are this tenant's, as 30010-30019.
                      x-kubernetes-int-or-string: true
                    annotations:
                      type: array
                      description: The annotations that reach the host's controllers, with * for any text.
                      items:
                        x-kubernetes-int-or-string: true
                    default:
                      type: boolean
                      description: Also takes the Ingresses and load balancers that name no class.
                network:
                  description: Network policies, isolation, endpoints beyond the host, and cluster IPs.
                  x-kubernetes-preserve-unknown-fields: true
                  properties:
                    routed:
                      type: array
                      description: The ranges outside the host that its pods can reach.
                      items:
                        x-kubernetes-int-or-string: true
                    serviceRange:
                      description: The range in which the tenant's own cluster IPs work on the host.
                      x-kubernetes-int-or-string: true
                    policies:
                      type: boolean
                      description: Carries the tenant's network policies.
                    isolate:
                      type: boolean
                      description: Keeps the tenant's pods to each other and the allowances. It implies policies.
                    allowFrom:
                      type: array
                      description: "With isolate: what else may reach the tenant's pods."
                      items:
                        type: object
                        properties:
                          namespace:
                            description: A namespace of the host's.
                            x-kubernetes-int-or-string: true
                          cidr:
                            description: A range of addresses, less the host's own.
                            x-kubernetes-int-or-string: true
                    allowTo:
                      type: array
                      description: "With isolate: what else the tenant's pods may reach."
                      items:
                        type: object
                        properties:
                          namespace:
                            description: A namespace of the host's.
                            x-kubernetes-int-or-string: true
                          cidr:
                            description: A range of addresses, less the host's own.
                            x-kubernetes-int-or-string: true
                quota:
                  description: Bounds all of the tenant's namespaces together, as a ResourceQuota's hard.
                  x-kubernetes-preserve-unknown-fields: true
                demand:
                  description: Lets pending pods make the host add nodes. true takes the defaults.
                  x-kubernetes-preserve-unknown-fields: true
                  properties:
                    maxPods:
                      type: integer
                      description: How many placeholders the tenant may have at once.
                      minimum: 1
                      maximum: 1000
                    timeout:
                      description: How long a pod asks this host for a node before it asks the next.
                      x-kubernetes-int-or-string: true
                    image:
                      description: What a placeholder runs.
                      x-kubernetes-int-or-string: true
                sync:
                  type: array
                  description: Further kinds that are kept on the other side.
                  items:
                    type: object
                    required:
                      - apiVersion
                      - kind
                    properties:
                      apiVersion:
                        description: Such as v1 or apps/v1.
                        x-kubernetes-int-or-string: true
                      kind:
                        description: Such as Pod.
                        x-kubernetes-int-or-string: true
                      plural:
                        description: The kind's name in URLs, where that is not its regular English plural.
                        x-kubernetes-int-or-string: true
                      from:
                        type: string
                        description: The side that owns the objects.
                        enum:
                          - tenant
                          - host
                      selector:
                        description: "A selector on their labels. Default: all."
                        x-kubernetes-int-or-string: true
                      returns:
                        type: array
                        description: What the host's operator makes for a copy, and the tenant gets.
                        items:
                          type: object
                          required:
                            - kind
                            - nameAt
                          properties:
                            apiVersion:
                              description: Such as v1 or apps/v1.
                              x-kubernetes-int-or-string: true
                            kind:
                              description: Such as Pod.
                              x-kubernetes-int-or-string: true
                            plural:
                              description: The kind's name in URLs, where that is not its regular English plural.
                              x-kubernetes-int-or-string: true
                            nameAt:
                              description: The field of the copy that names it, such as spec.secretName.
                              x-kubernetes-int-or-string: true
            status:
              type: object
              default:
                observedGeneration: -1
              properties:
                observedGeneration:
                  type: integer
                conditions:
                  type: array
                  items:
                    type: object
                    required:
                      - type
                      - status
                    properties:
                      type:
                        type: string
                      status:
                        type: string
                      reason:
                        type: string
                      message:
                        type: string
                      observedGeneration:
                        type: integer
                      lastTransitionTime:
                        type: string
                        format: date-time
                  x-kubernetes-list-type: map
                  x-kubernetes-list-map-keys:
                    - type
                mirrors:
                  type: integer
                  description: How many of the host's nodes the tenant sees.
                clusterId:
                  type: string
                  description: The UID of the tenant's kube-system namespace.
                tenantRights:
                  type: array
                  items:
                    type: object
                    properties:
                      namespace:
                        type: string
                      apiGroups:
                        type: array
                        items:
                          type: string
                      resources:
                        type: array
                        items:
                          type: string
                      resourceNames:
                        type: array
                        items:
                          type: string
                      verbs:
                        type: array
                        items:
                          type: string
                  description: The RBAC rules that podferry needs in the tenant.
