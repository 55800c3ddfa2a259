---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: istios.istio.banzaicloud.io
spec:
  group: istio.banzaicloud.io
  scope: Namespaced
  names:
    kind: Istio
    listKind: IstioList
    plural: istios
    singular: istio
  versions:
    - name: v1beta1
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns:
        - name: Status
          type: string
          jsonPath: .status.Status
        - name: Error
          type: string
          jsonPath: .status.ErrorMessage
        - name: Ingress IPs
          type: string
          jsonPath: .status.GatewayAddress
        - name: Network name
          type: string
          jsonPath: .spec.networkName
        - name: Age
          type: date
          jsonPath: .metadata.creationTimestamp
      schema:
        openAPIV3Schema:
          description: An Istio control plane.
          type: object
          required:
            - spec
          properties:
            apiVersion:
              type: string
            kind:
              type: string
            metadata:
              type: object
            spec:
              type: object
              required:
                - version
              properties:
                version:
                  type: string
                  description: The Istio to install, as major.minor or major.minor.patch.
                global:
                  description: False adds the name of this resource to those of its children. Fixed once installed.
                  type: boolean
                tags:
                  description: "Revision tags: further values of the label istio.io/rev that select this control plane."
                  type: array
                  items:
                    type: string
                istiod:
                  description: What istiod does.
                  type: object
                  properties:
                    enabled:
                      type: boolean
                    enableAnalysis:
                      type: boolean
                    externalIstiod:
                      type: object
                      properties:
                        enabled:
                          type: boolean
                    exposeWebhookPort:
                      description: Opens the injection port on the expansion gateway, for remote clusters.
                      type: boolean
                    multiControlPlaneSupport:
                      description: Gives the root certificate ConfigMap a name of its own.
                      type: boolean
                    ca:
                      type: object
                      properties:
                        vault:
                          description: Reads the signing certificate from Vault.
                          type: object
                          properties:
                            enabled:
                              type: boolean
                            address:
                              type: string
                            role:
                              type: string
                            certPath:
                              type: string
                            keyPath:
                              type: string
                            certChainPath:
                              description: "Default: certPath."
                              type: string
                            vaultEnvImage:
                              type: string
                    enableStatus:
                      type: boolean
                    multiClusterSupport:
                      type: boolean
                pilot:
                  description: How istiod runs.
                  type: object
                  properties:
                    resources:
                      description: Requests and limits of the container.
                      type: object
                      properties:
                        requests:
                          type: object
                          additionalProperties:
                            x-kubernetes-int-or-string: true
                        limits:
                          type: object
                          additionalProperties:
                            x-kubernetes-int-or-string: true
                    nodeSelector:
                      description: Labels that the node must have.
                      type: object
                      additionalProperties:
                        type: string
                    affinity:
                      description: The pod's affinity.
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    tolerations:
                      description: The pod's tolerations.
                      type: array
                      items:
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                    podAnnotations:
                      description: Further annotations of the pod.
                      type: object
                      additionalProperties:
                        type: string
                    securityContext:
                      description: "The container's security context. Default: user 1337, no privileges."
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    additionalEnvVars:
                      description: Variables that are added, or replace the operator's of the same name.
                      type: array
                      items:
                        type: object
                        required:
                          - name
                        properties:
                          name:
                            type: string
                            minLength: 1
                          value:
                            type: string
                          valueFrom:
                            type: object
                            x-kubernetes-preserve-unknown-fields: true
                    replicaCount:
                      description: Replicas, where no autoscaler sets them. Default 1.
                      type: integer
                      minimum: 0
                    minReplicas:
                      description: The autoscaler's minimum. Default 1.
                      type: integer
                      minimum: 0
                    maxReplicas:
                      description: The autoscaler's maximum. Default 5 for istiod, 1 for a gateway.
                      type: integer
                      minimum: 0
                    image:
                      description: "Default: pilot at the version."
                      type: string
                    traceSampling:
                      description: The percentage of requests to trace. Default 1.
                      type: number
                      minimum: 0
                      maximum: 100
                    additionalContainerArgs:
                      type: array
                      items:
                        type: string
                    spiffe:
                      type: object
                      properties:
                        operatorEndpoints:
                          description: Has the operator serve further trust roots to istiod.
                          type: object
                          properties:
                            enabled:
                              type: boolean
                    certProvider:
                      type: string
                      enum:
                        - kubernetes
                        - istiod
                    enabled:
                      type: boolean
                    sidecar:
                      type: boolean
                    enableProtocolSniffingInbound:
                      type: boolean
                    enableProtocolSniffingOutbound:
                      type: boolean
                proxy:
                  description: The proxies.
                  type: object
                  properties:
                    image:
                      description: "Default: proxyv2 at the version."
                      type: string
                    init:
                      description: The container that sets up traffic capture.
                      type: object
                      properties:
                        image:
                          type: string
                        resources:
                          type: object
                          properties:
                            requests:
                              type: object
                              additionalProperties:
                                x-kubernetes-int-or-string: true
                            limits:
                              type: object
                              additionalProperties:
                                x-kubernetes-int-or-string: true
                    resources:
                      type: object
                      properties:
                        requests:
                          type: object
                          additionalProperties:
                            x-kubernetes-int-or-string: true
                        limits:
                          type: object
                          additionalProperties:
                            x-kubernetes-int-or-string: true
                    clusterDomain:
                      type: string
                    logLevel:
                      type: string
                      enum:
                        - trace
                        - debug
                        - info
                        - warning
                        - error
                        - critical
                        - "off"
                    componentLogLevel:
                      type: string
                    privileged:
                      type: boolean
                    holdApplicationUntilProxyStarts:
                      type: boolean
                    lifecycle:
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    accessLogFile:
                      description: Empty turns the access log off.
                      type: string
                    accessLogFormat:
                      type: string
                    accessLogEncoding:
                      type: string
                      enum:
                        - JSON
                        - TEXT
                    dnsRefreshRate:
                      type: string
                    protocolDetectionTimeout:
                      type: string
                    envoyStatsD:
                      type: object
                      properties:
                        enabled:
                          type: boolean
                        host:
                          type: string
                        port:
                          type: integer
                    envoyMetricsService:
                      type: object
                      properties:
                        enabled:
                          type: boolean
                        host:
                          type: string
                        port:
                          type: integer
                        tlsSettings:
                          type: object
                          properties:
                            mode:
                              type: string
                              enum:
                                - DISABLE
                                - SIMPLE
                                - MUTUAL
                                - ISTIO_MUTUAL
                            clientCertificate:
                              type: string
                            privateKey:
                              type: string
                            caCertificates:
                              type: string
                            sni:
                              type: string
                            subjectAltNames:
                              type: array
                              items:
                                type: string
                        tcpKeepalive:
                          type: object
                          properties:
                            probes:
                              type: integer
                              minimum: 0
                            time:
                              type: string
                            interval:
                              type: string
                    envoyAccessLogService:
                      type: object
                      properties:
                        enabled:
                          type: boolean
                        host:
                          type: string
                        port:
                          type: integer
                        tlsSettings:
                          type: object
                          properties:
                            mode:
                              type: string
                              enum:
                                - DISABLE
                                - SIMPLE
                                - MUTUAL
                                - ISTIO_MUTUAL
                            clientCertificate:
                              type: string
                            privateKey:
                              type: string
                            caCertificates:
                              type: string
                            sni:
                              type: string
                            subjectAltNames:
                              type: array
                              items:
                                type: string
                        tcpKeepalive:
                          type: object
                          properties:
                            probes:
                              type: integer
                              minimum: 0
                            time:
                              type: string
                            interval:
                              type: string
                    enableCoreDump:
                      type: boolean
                    coreDumpImage:
                      type: string
                    coreDumpDirectory:
                      type: string
                    useMetadataExchangeFilter:
                      type: boolean
                    securityContext:
                      description: No longer has any effect.
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                proxyInit:
                  description: Used where proxy.init says nothing.
                  type: object
                  properties:
                    image:
                      type: string
                    resources:
                      type: object
                      properties:
                        requests:
                          type: object
                          additionalProperties:
                            x-kubernetes-int-or-string: true
                        limits:
                          type: object
                          additionalProperties:
                            x-kubernetes-int-or-string: true
                sidecarInjector:
                  description: Sidecar injection.
                  type: object
                  properties:
                    autoInjectionPolicyEnabled:
                      description: False injects only the pods that ask for it.
                      type: boolean
                    rewriteAppHTTPProbe:
                      description: Sends probes through the proxy, so that they pass under STRICT.
                      type: boolean
                    enableNamespacesByDefault:
                      description: Also injects namespaces that have no injection label.
                      type: boolean
                    neverInjectSelector:
                      type: array
                      items:
                        type: object
                        properties:
                          matchLabels:
                            type: object
                            additionalProperties:
                              type: string
                          matchExpressions:
                            type: array
                            items:
                              type: object
                              required:
                                - key
                                - operator
                              properties:
                                key:
                                  type: string
                                operator:
                                  type: string
                                  enum:
                                    - In
                                    - NotIn
                                    - Exists
                                    - DoesNotExist
                                values:
                                  type: array
                                  items:
                                    type: string
                    alwaysInjectSelector:
                      type: array
                      items:
                        type: object
                        properties:
                          matchLabels:
                            type: object
                            additionalProperties:
                              type: string
                          matchExpressions:
                            type: array
                            items:
                              type: object
                              required:
                                - key
                                - operator
                              properties:
                                key:
                                  type: string
                                operator:
                                  type: string
                                  enum:
                                    - In
                                    - NotIn
                                    - Exists
                                    - DoesNotExist
                                values:
                                  type: array
                                  items:
                                    type: string
                    injectedAnnotations:
                      type: object
                      additionalProperties:
                        type: string
                    injectedContainerAdditionalArgs:
                      type: array
                      items:
                        type: string
                    injectedContainerAdditionalEnvVars:
                      type: array
                      items:
                        type: object
                        required:
                          - name
                        properties:
                          name:
                            type: string
                            minLength: 1
                          value:
                            type: string
                          valueFrom:
                            type: object
                            x-kubernetes-preserve-unknown-fields: true
                    templates:
                      description: Injection templates to add or replace, by name.
                      type: object
                      additionalProperties:
                        type: string
                    initCNIConfiguration:
                      description: Istio's CNI plugin, which spares pods the privileged init container.
                      type: object
                      properties:
                        enabled:
                          type: boolean
                        image:
                          description: "Default: install-cni at the version."
                          type: string
                        binDir:
                          type: string
                        confDir:
                          type: string
                        chained:
                          type: boolean
                        excludeNamespaces:
                          description: "Default: the control plane's namespace."
                          type: array
                          items:
                            type: string
                        logLevel:
                          type: string
                        affinity:
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                        repair:
                          type: object
                          properties:
                            enabled:
                              type: boolean
                            labelPods:
                              type: boolean
                            deletePods:
                              type: boolean
                            initContainerName:
                              type: string
                            brokenPodLabelKey:
                              type: string
                            brokenPodLabelValue:
                              type: string
                            hub:
                              type: string
                            tag:
                              type: string
                        includeNamespaces:
                          type: array
                          items:
                            type: string
                        taint:
                          description: No longer has any effect.
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                  x-kubernetes-preserve-unknown-fields: true
                gateways:
                  description: Gateways to make as MeshGateways.
                  type: object
                  properties:
                    enabled:
                      description: False turns all three off.
                      type: boolean
                    ingress:
                      type: object
                      properties:
                        resources:
                          description: Requests and limits of the container.
                          type: object
                          properties:
                            requests:
                              type: object
                              additionalProperties:
                                x-kubernetes-int-or-string: true
                            limits:
                              type: object
                              additionalProperties:
                                x-kubernetes-int-or-string: true
                        nodeSelector:
                          description: Labels that the node must have.
                          type: object
                          additionalProperties:
                            type: string
                        affinity:
                          description: The pod's affinity.
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                        tolerations:
                          description: The pod's tolerations.
                          type: array
                          items:
                            type: object
                            x-kubernetes-preserve-unknown-fields: true
                        podAnnotations:
                          description: Further annotations of the pod.
                          type: object
                          additionalProperties:
                            type: string
                        securityContext:
                          description: "The container's security context. Default: user 1337, no privileges."
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                        additionalEnvVars:
                          description: Variables that are added, or replace the operator's of the same name.
                          type: array
                          items:
                            type: object
                            required:
                              - name
                            properties:
                              name:
                                type: string
                                minLength: 1
                              value:
                                type: string
                              valueFrom:
                                type: object
                                x-kubernetes-preserve-unknown-fields: true
                        replicaCount:
                          description: Replicas, where no autoscaler sets them. Default 1.
                          type: integer
                          minimum: 0
                        minReplicas:
                          description: The autoscaler's minimum. Default 1.
                          type: integer
                          minimum: 0
                        maxReplicas:
                          description: The autoscaler's maximum. Default 5 for istiod, 1 for a gateway.
                          type: integer
                          minimum: 0
                        labels:
                          description: Further labels of the pods. They are part of the selector.
                          type: object
                          additionalProperties:
                            type: string
                        serviceType:
                          description: "Default: ClusterIP for egress, otherwise LoadBalancer."
                          type: string
                          enum:
                            - ClusterIP
                            - NodePort
                            - LoadBalancer
                        loadBalancerIP:
                          description: The address to ask the load balancer for.
                          type: string
                        serviceAnnotations:
                          description: Annotations of the Service.
                          type: object
                          additionalProperties:
                            type: string
                        serviceLabels:
                          description: Further labels of the Service.
                          type: object
                          additionalProperties:
                            type: string
                        serviceExternalTrafficPolicy:
                          description: The Service's externalTrafficPolicy.
                          type: string
                          enum:
                            - Local
                            - Cluster
                        requestedNetworkView:
                          description: The networks whose endpoints the gateway sees.
                          type: string
                        runAsRoot:
                          description: Runs as root, to listen on ports below 1024.
                          type: boolean
                        sds:
                          description: No longer has any effect.
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                        topologySpreadConstraints:
                          description: The pod's topology spread constraints.
                          type: array
                          items:
                            type: object
                            x-kubernetes-preserve-unknown-fields: true
                        terminationGracePeriodSeconds:
                          description: How long a stopping pod may drain.
                          type: integer
                          minimum: 0
                        loadBalancerSourceRanges:
                          description: The clients that the load balancer admits.
                          type: array
                          items:
                            type: string
                        loadBalancerClass:
                          description: The Service's loadBalancerClass.
                          type: string
                        ipFamilies:
                          description: The Service's IP families.
                          type: array
                          items:
                            type: string
                            enum:
                              - IPv4
                              - IPv6
                        ipFamilyPolicy:
                          description: The Service's IP family policy.
                          type: string
                          enum:
                            - SingleStack
                            - PreferDualStack
                            - RequireDualStack
                        ports:
                          description: The ports of the Service.
                          type: array
                          items:
                            type: object
                            required:
                              - port
                            properties:
                              name:
                                type: string
                              port:
                                type: integer
                                minimum: 1
                                maximum: 65535
                              protocol:
                                type: string
                              appProtocol:
                                type: string
                              targetPort:
                                description: "Default: the same as port."
                                type: integer
                                minimum: 0
                                maximum: 65535
                              nodePort:
                                type: integer
                        enabled:
                          description: Whether to run it.
                          type: boolean
                        createOnly:
                          description: Creates the MeshGateway with no owner, and never updates it.
                          type: boolean
                    egress:
                      type: object
                      properties:
                        resources:
                          description: Requests and limits of the container.
                          type: object
                          properties:
                            requests:
                              type: object
                              additionalProperties:
                                x-kubernetes-int-or-string: true
                            limits:
                              type: object
                              additionalProperties:
                                x-kubernetes-int-or-string: true
                        nodeSelector:
                          description: Labels that the node must have.
                          type: object
                          additionalProperties:
                            type: string
                        affinity:
                          description: The pod's affinity.
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                        tolerations:
                          description: The pod's tolerations.
                          type: array
                          items:
                            type: object
                            x-kubernetes-preserve-unknown-fields: true
                        podAnnotations:
                          description: Further annotations of the pod.
                          type: object
                          additionalProperties:
                            type: string
                        securityContext:
                          description: "The container's security context. Default: user 1337, no privileges."
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                        additionalEnvVars:
                          description: Variables that are added, or replace the operator's of the same name.
                          type: array
                          items:
                            type: object
                            required:
                              - name
                            properties:
                              name:
                                type: string
                                minLength: 1
                              value:
                                type: string
                              valueFrom:
                                type: object
                                x-kubernetes-preserve-unknown-fields: true
                        replicaCount:
                          description: Replicas, where no autoscaler sets them. Default 1.
                          type: integer
                          minimum: 0
                        minReplicas:
                          description: The autoscaler's minimum. Default 1.
                          type: integer
                          minimum: 0
                        maxReplicas:
                          description: The autoscaler's maximum. Default 5 for istiod, 1 for a gateway.
                          type: integer
                          minimum: 0
                        labels:
                          description: Further labels of the pods. They are part of the selector.
                          type: object
                          additionalProperties:
                            type: string
                        serviceType:
                          description: "Default: ClusterIP for egress, otherwise LoadBalancer."
                          type: string
                          enum:
                            - ClusterIP
                            - NodePort
                            - LoadBalancer
                        loadBalancerIP:
                          description: The address to ask the load balancer for.
                          type: string
                        serviceAnnotations:
                          description: Annotations of the Service.
                          type: object
                          additionalProperties:
                            type: string
                        serviceLabels:
                          description: Further labels of the Service.
                          type: object
                          additionalProperties:
                            type: string
                        serviceExternalTrafficPolicy:
                          description: The Service's externalTrafficPolicy.
                          type: string
                          enum:
                            - Local
                            - Cluster
                        requestedNetworkView:
                          description: The networks whose endpoints the gateway sees.
                          type: string
                        runAsRoot:
                          description: Runs as root, to listen on ports below 1024.
                          type: boolean
                        sds:
                          description: No longer has any effect.
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                        topologySpreadConstraints:
                          description: The pod's topology spread constraints.
                          type: array
                          items:
                            type: object
                            x-kubernetes-preserve-unknown-fields: true
                        terminationGracePeriodSeconds:
                          description: How long a stopping pod may drain.
                          type: integer
                          minimum: 0
                        loadBalancerSourceRanges:
                          description: The clients that the load balancer admits.
                          type: array
                          items:
                            type: string
                        loadBalancerClass:
                          description: The Service's loadBalancerClass.
                          type: string
                        ipFamilies:
                          description: The Service's IP families.
                          type: array
                          items:
                            type: string
                            enum:
                              - IPv4
                              - IPv6
                        ipFamilyPolicy:
                          description: The Service's IP family policy.
                          type: string
                          enum:
                            - SingleStack
                            - PreferDualStack
                            - RequireDualStack
                        ports:
                          description: The ports of the Service.
                          type: array
                          items:
                            type: object
                            required:
                              - port
                            properties:
                              name:
                                type: string
                              port:
                                type: integer
                                minimum: 1
                                maximum: 65535
                              protocol:
                                type: string
                              appProtocol:
                                type: string
                              targetPort:
                                description: "Default: the same as port."
                                type: integer
                                minimum: 0
                                maximum: 65535
                              nodePort:
                                type: integer
                        enabled:
                          description: Whether to run it.
                          type: boolean
                        createOnly:
                          description: Creates the MeshGateway with no owner, and never updates it.
                          type: boolean
                    meshExpansion:
                      type: object
                      properties:
                        resources:
                          description: Requests and limits of the container.
                          type: object
                          properties:
                            requests:
                              type: object
                              additionalProperties:
                                x-kubernetes-int-or-string: true
                            limits:
                              type: object
                              additionalProperties:
                                x-kubernetes-int-or-string: true
                        nodeSelector:
                          description: Labels that the node must have.
                          type: object
                          additionalProperties:
                            type: string
                        affinity:
                          description: The pod's affinity.
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                        tolerations:
                          description: The pod's tolerations.
                          type: array
                          items:
                            type: object
                            x-kubernetes-preserve-unknown-fields: true
                        podAnnotations:
                          description: Further annotations of the pod.
                          type: object
                          additionalProperties:
                            type: string
                        securityContext:
                          description: "The container's security context. Default: user 1337, no privileges."
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                        additionalEnvVars:
                          description: Variables that are added, or replace the operator's of the same name.
                          type: array
                          items:
                            type: object
                            required:
                              - name
                            properties:
                              name:
                                type: string
                                minLength: 1
                              value:
                                type: string
                              valueFrom:
                                type: object
                                x-kubernetes-preserve-unknown-fields: true
                        replicaCount:
                          description: Replicas, where no autoscaler sets them. Default 1.
                          type: integer
                          minimum: 0
                        minReplicas:
                          description: The autoscaler's minimum. Default 1.
                          type: integer
                          minimum: 0
                        maxReplicas:
                          description: The autoscaler's maximum. Default 5 for istiod, 1 for a gateway.
                          type: integer
                          minimum: 0
                        labels:
                          description: Further labels of the pods. They are part of the selector.
                          type: object
                          additionalProperties:
                            type: string
                        serviceType:
                          description: "Default: ClusterIP for egress, otherwise LoadBalancer."
                          type: string
                          enum:
                            - ClusterIP
                            - NodePort
                            - LoadBalancer
                        loadBalancerIP:
                          description: The address to ask the load balancer for.
                          type: string
                        serviceAnnotations:
                          description: Annotations of the Service.
                          type: object
                          additionalProperties:
                            type: string
                        serviceLabels:
                          description: Further labels of the Service.
                          type: object
                          additionalProperties:
                            type: string
                        serviceExternalTrafficPolicy:
                          description: The Service's externalTrafficPolicy.
                          type: string
                          enum:
                            - Local
                            - Cluster
                        requestedNetworkView:
                          description: The networks whose endpoints the gateway sees.
                          type: string
                        runAsRoot:
                          description: Runs as root, to listen on ports below 1024.
                          type: boolean
                        sds:
                          description: No longer has any effect.
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                        topologySpreadConstraints:
                          description: The pod's topology spread constraints.
                          type: array
                          items:
                            type: object
                            x-kubernetes-preserve-unknown-fields: true
                        terminationGracePeriodSeconds:
                          description: How long a stopping pod may drain.
                          type: integer
                          minimum: 0
                        loadBalancerSourceRanges:
                          description: The clients that the load balancer admits.
                          type: array
                          items:
                            type: string
                        loadBalancerClass:
                          description: The Service's loadBalancerClass.
                          type: string
                        ipFamilies:
                          description: The Service's IP families.
                          type: array
                          items:
                            type: string
                            enum:
                              - IPv4
                              - IPv6
                        ipFamilyPolicy:
                          description: The Service's IP family policy.
                          type: string
                          enum:
                            - SingleStack
                            - PreferDualStack
                            - RequireDualStack
                        ports:
                          description: The ports of the Service.
                          type: array
                          items:
                            type: object
                            required:
                              - port
                            properties:
                              name:
                                type: string
                              port:
                                type: integer
                                minimum: 1
                                maximum: 65535
                              protocol:
                                type: string
                              appProtocol:
                                type: string
                              targetPort:
                                description: "Default: the same as port."
                                type: integer
                                minimum: 0
                                maximum: 65535
                              nodePort:
                                type: integer
                        enabled:
                          description: Whether to run it.
                          type: boolean
                        createOnly:
                          description: Creates the MeshGateway with no owner, and never updates it.
                          type: boolean
                    k8singress:
                      type: object
                      properties:
                        enabled:
                          type: boolean
                        enableHttps:
                          type: boolean
                ambient:
                  description: "Ambient mode: ztunnel and the CNI plugin on each node."
                  type: object
                  properties:
                    enabled:
                      type: boolean
                    ztunnel:
                      type: object
                      properties:
                        image:
                          type: string
                        resources:
                          type: object
                          properties:
                            requests:
                              type: object
                              additionalProperties:
                                x-kubernetes-int-or-string: true
                            limits:
                              type: object
                              additionalProperties:
                                x-kubernetes-int-or-string: true
                tracing:
                  description: Where proxies send traces.
                  type: object
                  properties:
                    enabled:
                      type: boolean
                    tracer:
                      type: string
                      enum:
                        - zipkin
                        - lightstep
                        - datadog
                        - stackdriver
                    zipkin:
                      type: object
                      properties:
                        address:
                          type: string
                        tlsSettings:
                          type: object
                          properties:
                            mode:
                              type: string
                              enum:
                                - DISABLE
                                - SIMPLE
                                - MUTUAL
                                - ISTIO_MUTUAL
                            clientCertificate:
                              type: string
                            privateKey:
                              type: string
                            caCertificates:
                              type: string
                            sni:
                              type: string
                            subjectAltNames:
                              type: array
                              items:
                                type: string
                    datadog:
                      type: object
                      properties:
                        address:
                          type: string
                    lightstep:
                      type: object
                      properties:
                        address:
                          type: string
                        accessToken:
                          type: string
                        secure:
                          type: boolean
                        cacertPath:
                          type: string
                    stackdriver:
                      type: object
                      properties:
                        debug:
                          type: boolean
                        maxNumberOfAttributes:
                          type: integer
                          minimum: 0
                        maxNumberOfAnnotations:
                          type: integer
                          minimum: 0
                        maxNumberOfMessageEvents:
                          type: integer
                          minimum: 0
                    customTags:
                      type: object
                      additionalProperties:
                        type: object
                        properties:
                          literal:
                            type: object
                            required:
                              - value
                            properties:
                              value:
                                type: string
                          environment:
                            type: object
                            required:
                              - name
                            properties:
                              name:
                                type: string
                              defaultValue:
                                type: string
                          header:
                            type: object
                            required:
                              - name
                            properties:
                              name:
                                type: string
                              defaultValue:
                                type: string
                meshConfig:
                  description: Istio's MeshConfig, merged over the one that the other fields give.
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                k8sResourceOverlays:
                  description: Patches for the children, applied in order.
                  type: array
                  items:
                    type: object
                    properties:
                      groupVersionKind:
                        type: object
                        properties:
                          group:
                            type: string
                          version:
                            type: string
                          kind:
                            type: string
                      objectKey:
                        type: object
                        properties:
                          name:
                            type: string
                          namespace:
                            type: string
                      patches:
                        type: array
                        items:
                          type: object
                          properties:
                            type:
                              type: string
                            path:
                              type: string
                            value:
                              type: string
                            parseValue:
                              type: boolean
                imagePullPolicy:
                  description: For all images.
                  type: string
                  enum:
                    - Always
                    - Never
                    - IfNotPresent
                imagePullSecrets:
                  description: For all pods, injected ones included.
                  type: array
                  items:
                    type: object
                    required:
                      - name
                    properties:
                      name:
                        type: string
                priorityClassName:
                  description: For all workloads.
                  type: string
                defaultResources:
                  description: For istiod and the proxies, where they name none.
                  type: object
                  properties:
                    requests:
                      type: object
                      additionalProperties:
                        x-kubernetes-int-or-string: true
                    limits:
                      type: object
                      additionalProperties:
                        x-kubernetes-int-or-string: true
                defaultPodDisruptionBudget:
                  description: Disruption budgets for istiod and the gateways.
                  type: object
                  properties:
                    enabled:
                      type: boolean
                logging:
                  description: Log levels of Istio's programs.
                  type: object
                  properties:
                    level:
                      type: string
                meshPolicy:
                  description: Mesh-wide mutual TLS. Default PERMISSIVE.
                  type: object
                  properties:
                    mtlsMode:
                      type: string
                      enum:
                        - STRICT
                        - PERMISSIVE
                        - DISABLED
                mtls:
                  description: True means STRICT. meshPolicy wins.
                  type: boolean
                autoMtls:
                  description: Clients use mutual TLS wherever the server has a proxy.
                  type: boolean
                trustDomain:
                  description: The trust domain of workload identities.
                  type: string
                trustDomainAliases:
                  description: Trust domains that count as the same.
                  type: array
                  items:
                    type: string
                meshID:
                  description: "Default: the trust domain."
                  type: string
                clusterName:
                  description: This cluster's name in the mesh.
                  type: string
                networkName:
                  description: This cluster's network.
                  type: string
                caAddress:
                  description: "Where proxies get certificates. Default: istiod."
                  type: string
                citadel:
                  description: caSecretName names a Secret with the signing certificate.
                  type: object
                  properties:
                    caSecretName:
                      type: string
                  x-kubernetes-preserve-unknown-fields: true
                sds:
                  description: Only tokenAudience has an effect.
                  type: object
                  properties:
                    tokenAudience:
                      type: string
                  x-kubernetes-preserve-unknown-fields: true
                mountMtlsCerts:
                  description: Mounts the Secret istio.<service account> in each proxy.
                  type: boolean
                outboundTrafficPolicy:
                  description: Whether unknown hosts can be reached.
                  type: object
                  properties:
                    mode:
                      type: string
                      enum:
                        - ALLOW_ANY
                        - REGISTRY_ONLY
                localityLB:
                  description: Load balancing by locality.
                  type: object
                  properties:
                    enabled:
                      type: boolean
                    distribute:
                      type: array
                      items:
                        type: object
                        required:
                          - from
                          - to
                        properties:
                          from:
                            type: string
                          to:
                            type: object
                            additionalProperties:
                              type: integer
                              minimum: 1
                              maximum: 100
                    failover:
                      type: array
                      items:
                        type: object
                        required:
                          - from
                          - to
                        properties:
                          from:
                            type: string
                          to:
                            type: string
                includeIPRanges:
                  description: Outbound ranges to capture.
                  type: string
                excludeIPRanges:
                  description: Outbound ranges not to capture.
                  type: string
                excludeInboundPorts:
                  description: Inbound ports not to capture.
                  type: string
                excludeOutboundPorts:
                  description: Outbound ports not to capture.
                  type: string
                httpProxyEnvs:
                  description: Proxy variables for the containers of injected pods.
                  type: object
                  properties:
                    httpProxy:
                      type: string
                    httpsProxy:
                      type: string
                    noProxy:
                      type: string
                autoInjectionNamespaces:
                  description: Namespaces to label for injection. Global control plane only.
                  type: array
                  items:
                    type: string
                mixerlessTelemetry:
                  description: Prometheus metrics. On if the block is absent.
                  type: object
                  properties:
                    enabled:
                      type: boolean
                watchOneNamespace:
                  description: istiod sees its own namespace only.
                  type: boolean
                istioCoreDNS:
                  description: enabled has the proxies answer DNS queries.
                  type: object
                  properties:
                    enabled:
                      type: boolean
                  x-kubernetes-preserve-unknown-fields: true
                meshExpansion:
                  description: Exposes istiod and the services to other networks.
                  type: boolean
                multiMesh:
                  description: Routes the domains of multiMeshExpansion between meshes.
                  type: boolean
                multiMeshExpansion:
                  description: The domains of other meshes.
                  type: object
                  properties:
                    domains:
                      type: array
                      items:
                        type: string
                    enabled:
                      type: boolean
                    envoyFilterEnabled:
                      type: boolean
                globalDomain:
                  description: One more such domain.
                  type: string
                galley:
                  description: No longer has any effect.
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                mixer:
                  description: No longer has any effect.
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                policy:
                  description: No longer has any effect.
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                telemetry:
                  description: No longer has any effect.
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                nodeAgent:
                  description: No longer has any effect.
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                proxyWasm:
                  description: No longer has any effect.
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                certificates:
                  type: array
                  items:
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                controlPlaneAuthPolicy:
                  type: string
                  enum:
                    - MUTUAL_TLS
                    - NONE
                jwtPolicy:
                  type: string
                  enum:
                    - third-party-jwt
                    - first-party-jwt
                defaultConfigVisibility:
                  type: string
                useMCP:
                  type: boolean
                watchAdapterCRDs:
                  type: boolean
            status:
              description: What the operator last observed.
              type: object
              properties:
                observedGeneration:
                  description: The generation this status describes.
                  type: integer
                lastHandledReconcileAt:
                  description: The last value of the reconcile.fluxcd.io/requestedAt annotation that was acted on.
                  type: string
                conditions:
                  description: Ready sums up the rest.
                  type: array
                  items:
                    type: object
                    required:
                      - type
                      - status
                    properties:
                      type:
                        type: string
                        description: What the condition is about.
                      status:
                        type: string
                        description: True, False or Unknown.
                      reason:
                        description: The cause, for programs.
                        type: string
                      message:
                        description: The cause, for people.
                        type: string
                      observedGeneration:
                        description: The generation the condition was computed from.
                        type: integer
                      lastTransitionTime:
                        description: When the status last changed.
                        type: string
                      lastUpdateTime:
                        description: When the operator last saw progress, where it tracks that.
                        type: string
                Status:
                  description: Created, Reconciling, Available, ReconcileFailed or Unmanaged.
                  type: string
                ErrorMessage:
                  description: Why the last attempt failed.
                  type: string
                GatewayAddress:
                  description: The gateway's IP addresses.
                  type: array
                  items:
                    type: string
                revision:
                  description: The value of the label istio.io/rev that selects this control plane.
                  type: string
                revisioned:
                  description: Whether the names of the children carry that of this resource.
                  type: boolean
                version:
                  description: The version that istiod has rolled out, which gateways and node agents follow.
                  type: string
                usage:
                  description: What depends on this control plane.
                  type: object
                  required:
                    - namespaces
                    - pods
                    - stalePods
                  properties:
                    namespaces:
                      type: integer
                      description: Namespaces whose labels select this control plane.
                    pods:
                      type: integer
                      description: Pods with a sidecar from it.
                    stalePods:
                      type: integer
                      description: Those of them that a restart would give another proxy image.
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: meshgateways.istio.banzaicloud.io
spec:
  group: istio.banzaicloud.io
  scope: Namespaced
  names:
    kind: MeshGateway
    listKind: MeshGatewayList
    plural: meshgateways
    singular: meshgateway
    shortNames:
      - mgw
  versions:
    - name: v1beta1
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns:
        - name: Type
          type: string
          jsonPath: .spec.type
        - name: Service Type
          type: string
          jsonPath: .spec.serviceType
        - name: Status
          type: string
          jsonPath: .status.Status
        - name: Ingress IPs
          type: string
          jsonPath: .status.GatewayAddress
        - name: Error
          type: string
          jsonPath: .status.ErrorMessage
        - name: Age
          type: date
          jsonPath: .metadata.creationTimestamp
        - name: Control Plane
          type: string
          jsonPath: .spec.istioControlPlane
      schema:
        openAPIV3Schema:
          description: An ingress or egress gateway of a mesh.
          type: object
          required:
            - spec
          properties:
            apiVersion:
              type: string
            kind:
              type: string
            metadata:
              type: object
            spec:
              type: object
              required:
                - type
                - ports
              properties:
                resources:
                  description: Requests and limits of the container.
                  type: object
                  properties:
                    requests:
                      type: object
                      additionalProperties:
                        x-kubernetes-int-or-string: true
                    limits:
                      type: object
                      additionalProperties:
                        x-kubernetes-int-or-string: true
                nodeSelector:
                  description: Labels that the node must have.
                  type: object
                  additionalProperties:
                    type: string
                affinity:
                  description: The pod's affinity.
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                tolerations:
                  description: The pod's tolerations.
                  type: array
                  items:
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                podAnnotations:
                  description: Further annotations of the pod.
                  type: object
                  additionalProperties:
                    type: string
                securityContext:
                  description: "The container's security context. Default: user 1337, no privileges."
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                additionalEnvVars:
                  description: Variables that are added, or replace the operator's of the same name.
                  type: array
                  items:
                    type: object
                    required:
                      - name
                    properties:
                      name:
                        type: string
                        minLength: 1
                      value:
                        type: string
                      valueFrom:
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                replicaCount:
                  description: Replicas, where no autoscaler sets them. Default 1.
                  type: integer
                  minimum: 0
                minReplicas:
                  description: The autoscaler's minimum. Default 1.
                  type: integer
                  minimum: 0
                maxReplicas:
                  description: The autoscaler's maximum. Default 5 for istiod, 1 for a gateway.
                  type: integer
                  minimum: 0
                labels:
                  description: Further labels of the pods. They are part of the selector.
                  type: object
                  additionalProperties:
                    type: string
                serviceType:
                  description: "Default: ClusterIP for egress, otherwise LoadBalancer."
                  type: string
                  enum:
                    - ClusterIP
                    - NodePort
                    - LoadBalancer
                loadBalancerIP:
                  description: The address to ask the load balancer for.
                  type: string
                serviceAnnotations:
                  description: Annotations of the Service.
                  type: object
                  additionalProperties:
                    type: string
                serviceLabels:
                  description: Further labels of the Service.
                  type: object
                  additionalProperties:
                    type: string
                serviceExternalTrafficPolicy:
                  description: The Service's externalTrafficPolicy.
                  type: string
                  enum:
                    - Local
                    - Cluster
                requestedNetworkView:
                  description: The networks whose endpoints the gateway sees.
                  type: string
                runAsRoot:
                  description: Runs as root, to listen on ports below 1024.
                  type: boolean
                sds:
                  description: No longer has any effect.
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                topologySpreadConstraints:
                  description: The pod's topology spread constraints.
                  type: array
                  items:
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                terminationGracePeriodSeconds:
                  description: How long a stopping pod may drain.
                  type: integer
                  minimum: 0
                loadBalancerSourceRanges:
                  description: The clients that the load balancer admits.
                  type: array
                  items:
                    type: string
                loadBalancerClass:
                  description: The Service's loadBalancerClass.
                  type: string
                ipFamilies:
                  description: The Service's IP families.
                  type: array
                  items:
                    type: string
                    enum:
                      - IPv4
                      - IPv6
                ipFamilyPolicy:
                  description: The Service's IP family policy.
                  type: string
                  enum:
                    - SingleStack
                    - PreferDualStack
                    - RequireDualStack
                type:
                  type: string
                  enum:
                    - ingress
                    - egress
                  description: Which way the traffic goes.
                ports:
                  type: array
                  description: The ports of the Service.
                  items:
                    type: object
                    required:
                      - port
                    properties:
                      name:
                        type: string
                      port:
                        type: integer
                        minimum: 1
                        maximum: 65535
                      protocol:
                        type: string
                      appProtocol:
                        type: string
                      targetPort:
                        description: "Default: the same as port."
                        type: integer
                        minimum: 0
                        maximum: 65535
                      nodePort:
                        type: integer
                istioControlPlane:
                  description: "The Istio that this belongs to. Default: the oldest."
                  type: object
                  properties:
                    name:
                      type: string
                    namespace:
                      type: string
            status:
              description: What the operator last observed.
              type: object
              properties:
                observedGeneration:
                  description: The generation this status describes.
                  type: integer
                lastHandledReconcileAt:
                  description: The last value of the reconcile.fluxcd.io/requestedAt annotation that was acted on.
                  type: string
                conditions:
                  description: Ready sums up the rest.
                  type: array
                  items:
                    type: object
                    required:
                      - type
                      - status
                    properties:
                      type:
                        type: string
                        description: What the condition is about.
                      status:
                        type: string
                        description: True, False or Unknown.
                      reason:
                        description: The cause, for programs.
                        type: string
                      message:
                        description: The cause, for people.
                        type: string
                      observedGeneration:
                        description: The generation the condition was computed from.
                        type: integer
                      lastTransitionTime:
                        description: When the status last changed.
                        type: string
                      lastUpdateTime:
                        description: When the operator last saw progress, where it tracks that.
                        type: string
                Status:
                  description: Created, Reconciling, Available, ReconcileFailed or Unmanaged.
                  type: string
                ErrorMessage:
                  description: Why the last attempt failed.
                  type: string
                GatewayAddress:
                  description: The gateway's IP addresses.
                  type: array
                  items:
                    type: string
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: remoteistios.istio.banzaicloud.io
spec:
  group: istio.banzaicloud.io
  scope: Namespaced
  names:
    kind: RemoteIstio
    listKind: RemoteIstioList
    plural: remoteistios
    singular: remoteistio
  versions:
    - name: v1beta1
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns:
        - name: Status
          type: string
          jsonPath: .status.Status
        - name: Error
          type: string
          jsonPath: .status.ErrorMessage
        - name: Ingress IPs
          type: string
          jsonPath: .status.GatewayAddress
        - name: Network name
          type: string
          jsonPath: .spec.networkName
        - name: Age
          type: date
          jsonPath: .metadata.creationTimestamp
      schema:
        openAPIV3Schema:
          description: A further cluster that a control plane serves. Its kubeconfig is in the Secret of the same name.
          type: object
          required:
            - spec
          properties:
            apiVersion:
              type: string
            kind:
              type: string
            metadata:
              type: object
            spec:
              type: object
              required:
                - enabledServices
              properties:
                istioControlPlane:
                  description: "The Istio that this belongs to. Default: the oldest."
                  type: object
                  properties:
                    name:
                      type: string
                    namespace:
                      type: string
                networkName:
                  description: "The cluster's network. Default: the name of this resource."
                  type: string
                enabledServices:
                  type: array
                  description: Services of the primary to publish in the remote cluster, beside istiod.
                  items:
                    type: object
                    required:
                      - name
                    properties:
                      name:
                        type: string
                        description: A Service in the control plane's namespace.
                      labelSelector:
                        description: "Its pods. Default: the Service's selector."
                        type: string
                      podIPs:
                        description: Further addresses.
                        type: array
                        items:
                          type: string
                      ports:
                        description: "Default: the Service's ports."
                        type: array
                        items:
                          type: object
                          required:
                            - port
                          properties:
                            name:
                              type: string
                            port:
                              type: integer
                              minimum: 1
                              maximum: 65535
                            protocol:
                              type: string
                            appProtocol:
                              type: string
                            targetPort:
                              x-kubernetes-int-or-string: true
                            nodePort:
                              type: integer
                autoInjectionNamespaces:
                  description: "Namespaces to label for injection. Default: the primary's list."
                  type: array
                  items:
                    type: string
                defaultResources:
                  description: Resources of the remote cluster's gateways.
                  type: object
                  properties:
                    requests:
                      type: object
                      additionalProperties:
                        x-kubernetes-int-or-string: true
                    limits:
                      type: object
                      additionalProperties:
                        x-kubernetes-int-or-string: true
                proxy:
                  description: Only resources has an effect. It wins over defaultResources.
                  type: object
                  properties:
                    resources:
                      type: object
                      properties:
                        requests:
                          type: object
                          additionalProperties:
                            x-kubernetes-int-or-string: true
                        limits:
                          type: object
                          additionalProperties:
                            x-kubernetes-int-or-string: true
                  x-kubernetes-preserve-unknown-fields: true
                citadel:
                  description: No longer has any effect.
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                sidecarInjector:
                  description: No longer has any effect.
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                proxyInit:
                  description: No longer has any effect.
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                includeIPRanges:
                  description: "No longer has any effect: the primary injects."
                  type: string
                excludeIPRanges:
                  description: "No longer has any effect: the primary injects."
                  type: string
                excludeInboundPorts:
                  description: "No longer has any effect: the primary injects."
                  type: string
                excludeOutboundPorts:
                  description: "No longer has any effect: the primary injects."
                  type: string
            status:
              description: What the operator last observed.
              type: object
              properties:
                observedGeneration:
                  description: The generation this status describes.
                  type: integer
                lastHandledReconcileAt:
                  description: The last value of the reconcile.fluxcd.io/requestedAt annotation that was acted on.
                  type: string
                conditions:
                  description: Ready sums up the rest.
                  type: array
                  items:
                    type: object
                    required:
                      - type
                      - status
                    properties:
                      type:
                        type: string
                        description: What the condition is about.
                      status:
                        type: string
                        description: True, False or Unknown.
                      reason:
                        description: The cause, for programs.
                        type: string
                      message:
                        description: The cause, for people.
                        type: string
                      observedGeneration:
                        description: The generation the condition was computed from.
                        type: integer
                      lastTransitionTime:
                        description: When the status last changed.
                        type: string
                      lastUpdateTime:
                        description: When the operator last saw progress, where it tracks that.
                        type: string
                Status:
                  description: Created, Reconciling, Available, ReconcileFailed or Unmanaged.
                  type: string
                ErrorMessage:
                  description: Why the last attempt failed.
                  type: string
                GatewayAddress:
                  description: The gateway's IP addresses.
                  type: array
                  items:
                    type: string
