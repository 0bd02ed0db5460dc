# What `podferry lab --real-node` submits to its tenant. The image is a static busybox.
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: web
  namespace: default
spec:
  # podferry gives the tenant a class that is named after the host.
  ingressClassName: host
  rules:
    - host: web.lab.test
      http:
        paths:
          - path: /
            pathType: Prefix
            backend:
              service: { name: web, port: { name: http } }
---
apiVersion: v1
kind: Service
metadata:
  name: web
  namespace: default
spec:
  selector: { app: web }
  ports:
    - { name: http, port: 80, targetPort: 8080 }
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: web
  namespace: default
data:
  index.cgi: |
    #!/bin/sh
    printf 'Content-Type: text/plain\r\n\r\n'
    echo "Hello from $(hostname)"
    echo "$DATABASE says: $(wget -qO- "http://$DATABASE:8080/starts" 2>&1 | tail -n 1)"
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
  namespace: default
spec:
  replicas: 2
  selector:
    matchLabels: { app: web }
  template:
    metadata:
      labels: { app: web }
    spec:
      terminationGracePeriodSeconds: 1
      containers:
        - name: web
          image: podferry.test/busybox:lab
          command: [httpd, -f, -vv, -p, "8080", -h, /www]
          env:
            - { name: DATABASE, value: db.default.svc.cluster.local }
          ports:
            - containerPort: 8080
          readinessProbe:
            tcpSocket: { port: 8080 }
          volumeMounts:
            - { name: page, mountPath: /www/cgi-bin }
      volumes:
        - name: page
          configMap:
            name: web
            defaultMode: 493 # rwxr-xr-x
---
apiVersion: v1
kind: Service
metadata:
  name: db
  namespace: default
spec:
  selector: { app: db }
  ports:
    - { name: http, port: 8080 }
---
# Each start adds a line to a file on the volume, so the log of a replaced pod shows that it has its data back.
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: db
  namespace: default
spec:
  replicas: 1
  selector:
    matchLabels: { app: db }
  template:
    metadata:
      labels: { app: db }
    spec:
      terminationGracePeriodSeconds: 1
      containers:
        - name: db
          image: podferry.test/busybox:lab
          command:
            - sh
            - -c
            - echo "Started on $(date)" >>/data/starts && cat /data/starts && exec httpd -f -p 8080 -h /data
          volumeMounts:
            - { name: data, mountPath: /data }
  volumeClaimTemplates:
    - metadata:
        name: data
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: { storage: 1Gi }
