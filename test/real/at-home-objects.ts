// What at-home.real.ts makes in both places.
import { CONFIG_MAP, SECRET } from "../../shared/k8s/mod.ts";
import { container, pod } from "./terminal.ts";

const field = (fieldPath: string) => ({ fieldRef: { fieldPath } });
export const settings = (colour: string) => ({
  ...CONFIG_MAP,
  metadata: { name: "settings" },
  data: { colour, "a.conf": "a=1\n" },
});

export const OBJECTS = [
  settings("green"),
  { ...SECRET, metadata: { name: "keys" }, data: { password: btoa("sesame"), binary: btoa("\x00\xff\x01") } },
  { apiVersion: "v1", kind: "ServiceAccount", metadata: { name: "operator" } },
  { apiVersion: "v1", kind: "Service", metadata: { name: "store" }, spec: { ports: [{ name: "sql", port: 5432 }] } },
];

export const SUBJECT = pod("subject", {
  serviceAccountName: "operator",
  securityContext: { runAsUser: 1000, fsGroup: 2000 },
  hostAliases: [{ ip: "192.0.2.7", hostnames: ["alias.test"] }],
  initContainers: [
    container("first", "echo prepared >/data/scratch/note", {
      volumeMounts: [{ name: "scratch", mountPath: "/data/scratch" }],
    }),
  ],
  containers: [
    container("main", undefined, {
      resources: { requests: { cpu: "10m" }, limits: { memory: "64Mi" } },
      envFrom: [{ configMapRef: { name: "settings" }, prefix: "ALL_" }],
      env: [
        { name: "PASSWORD", valueFrom: { secretKeyRef: { name: "keys", key: "password" } } },
        { name: "ABSENT", valueFrom: { configMapKeyRef: { name: "absent", key: "key", optional: true } } },
        { name: "NAME", valueFrom: field("metadata.name") },
        { name: "NAMESPACE", valueFrom: field("metadata.namespace") },
        { name: "POD_UID", valueFrom: field("metadata.uid") },
        { name: "APP", valueFrom: field("metadata.labels['app']") },
        { name: "NODE", valueFrom: field("spec.nodeName") },
        { name: "ACCOUNT", valueFrom: field("spec.serviceAccountName") },
        { name: "POD_IP", valueFrom: field("status.podIP") },
        { name: "HOST_IP", valueFrom: field("status.hostIP") },
        { name: "MEMORY", valueFrom: { resourceFieldRef: { resource: "limits.memory" } } },
        { name: "JOINED", value: "$(NAME).$(NAMESPACE):$(STORE_SERVICE_PORT)" },
      ],
      volumeMounts: [
        ...["settings", "keys", "about", "scratch"].map((name) => ({ name, mountPath: `/data/${name}` })),
        { name: "settings", mountPath: "/data/one.conf", subPath: "a.conf" },
      ],
    }),
  ],
  volumes: [
    { name: "settings", configMap: { name: "settings" } },
    { name: "keys", secret: { secretName: "keys", defaultMode: 0o400 } },
    {
      name: "about",
      downwardAPI: {
        items: ["name", "namespace", "uid", "labels"].map((path) => ({ path, ...field(`metadata.${path}`) })),
      },
    },
    { name: "scratch", emptyDir: {} },
  ],
});

const probe = (command: string) => ({
  exec: { command: ["sh", "-c", command] },
  periodSeconds: 1,
  timeoutSeconds: 30,
  failureThreshold: 1,
});

export const OTHERS = [
  pod("succeeds", { restartPolicy: "Never", containers: [container("main", "true")] }),
  pod("fails", { restartPolicy: "Never", containers: [container("main", "echo why >/dev/termination-log; exit 42")] }),
  pod("init-fails", { restartPolicy: "Never", initContainers: [container("first", "exit 3")] }),
  pod("restarts", {
    restartPolicy: "OnFailure",
    containers: [
      container("main", "[ -e /s/ran ] || { touch /s/ran; exit 7; }", {
        volumeMounts: [{ name: "s", mountPath: "/s" }],
      }),
    ],
    volumes: [{ name: "s", emptyDir: {} }],
  }),
  pod("probed", {
    hostname: "own-name",
    containers: [
      container("main", undefined, {
        readinessProbe: probe("[ -e /tmp/ready ]"),
        livenessProbe: probe("[ ! -e /tmp/dead ]"),
      }),
    ],
  }),
];
