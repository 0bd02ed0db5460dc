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
