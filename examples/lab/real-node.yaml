# What `podferry lab --real-node` submits to its tenant. That node has one image, which is a static busybox.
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
          command:
            - sh
            - -c
            - echo "Hello from $HOSTNAME" | tee /tmp/index.html && exec httpd -f -v -p 8080 -h /tmp
          ports:
            - containerPort: 8080
          readinessProbe:
            tcpSocket: { port: 8080 }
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
            - echo "Started on $(date)" >>/data/starts && exec tail -n +1 -f /data/starts
          volumeMounts:
            - { name: data, mountPath: /data }
  volumeClaimTemplates:
    - metadata:
        name: data
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: { storage: 1Gi }
