import { digest } from "../../../shared/protocol/mod.ts";
import { accountManifests, accountName } from "./account.ts";
import { deployedConfig, type MountedSecret } from "./deployed-config.ts";
import { dockerfile, NODE_IMAGE } from "./dockerfile.ts";
import { type Order, type Platform, toYaml } from "./target.ts";

const CONFIG_FOLDER = "/etc/podferry";
const SECRETS_FOLDER = "/var/run/secrets/podferry";
/** Knative refuses a longer `timeoutSeconds` unless it is told otherwise. */
const LONGEST_REQUEST_SECONDS = 600;

/** A cluster-local Service that runs in the cluster on which the function works, as a service account of its own. */
export const knative: Platform = (order) => {
  const { fn, image, namespace } = order;
  const name = accountName(order);
  const url = `http://${fn.name}.${namespace}.svc`;
  const { text, secrets } = deployedConfig(order, { url, folder: SECRETS_FOLDER });
  const config = {
    apiVersion: "v1",
    kind: "ConfigMap",
    metadata: { namespace, name },
    data: { "podferry.yaml": text },
  };
  const manifests = [...accountManifests(order), ...(text ? [config] : []), service(order, text ?? "")];
  return {
    files: { Dockerfile: dockerfile(NODE_IMAGE), "knative.yaml": toYaml(...manifests) },
    steps: [
      `docker build -t ${image} . && docker push ${image}`,
      "kubectl apply -f knative.yaml",
      ...(text ? [] : [`kubectl -n ${namespace} create configmap ${name} --from-file=podferry.yaml`]),
      `kubectl -n ${namespace} create secret generic ${name} ${secrets.map(secretFlag).join(" ")}`,
      `# then, in the config of podferry up, give ${fn.name} that token and the url ${url}`,
    ],
  };
};

function secretFlag({ name, from }: MountedSecret): string {
  return "file" in from ? `--from-file=${name}=${from.file}` : `--from-literal=${name}="$${from.variable}"`;
}

function service(order: Order, config: string): object {
  const { fn, image, namespace } = order;
  const name = accountName(order);
  const container = {
    image,
    ports: [{ containerPort: 8080 }],
    env: [
      { name: "PODFERRY_CONFIG", value: `${CONFIG_FOLDER}/podferry.yaml` },
      { name: "PODFERRY_SECRETS", value: SECRETS_FOLDER },
    ],
    readinessProbe: { httpGet: { path: "/readyz" } },
    livenessProbe: { httpGet: { path: "/healthz" } },
    resources: { requests: { cpu: "50m", memory: "96Mi" } },
    securityContext: {
      runAsNonRoot: true,
      readOnlyRootFilesystem: true,
      allowPrivilegeEscalation: false,
      capabilities: { drop: ["ALL"] },
      seccompProfile: { type: "RuntimeDefault" },
    },
    volumeMounts: [
      { name: "config", mountPath: CONFIG_FOLDER, readOnly: true },
      { name: "secrets", mountPath: SECRETS_FOLDER, readOnly: true },
    ],
  };
  return {
    apiVersion: "serving.knative.dev/v1",
    kind: "Service",
    metadata: { namespace, name: fn.name, labels: { "networking.knative.dev/visibility": "cluster-local" } },
    spec: {
      template: {
        // The config is read at start, so a changed one must make a new revision.
        metadata: { annotations: { "podferry.dev/config-digest": digest(config, 16) } },
        spec: {
          serviceAccountName: name,
          containerConcurrency: Math.min(fn.concurrency, 1000),
          timeoutSeconds: Math.min(Math.ceil(fn.timeoutMs / 1000) + 5, LONGEST_REQUEST_SECONDS),
          containers: [container],
          volumes: [
            { name: "config", configMap: { name } },
            { name: "secrets", secret: { secretName: name } },
          ],
        },
      },
    },
  };
}
