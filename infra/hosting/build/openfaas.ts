import { OPENFAAS_SECRETS } from "../serve/variables.ts";
import { accountManifests, accountName } from "./account.ts";
import { deployedConfig, type MountedSecret } from "./deployed-config.ts";
import { dockerfile, NODE_IMAGE } from "./dockerfile.ts";
import { type Platform, toYaml } from "./target.ts";

/** OpenFaaS mounts only secrets and sets no service account, so the config and a kubeconfig are secrets too. */
export const openfaas: Platform = (order) => {
  const { fn, image, namespace } = order;
  const url = `http://gateway.openfaas.svc:8080/function/${fn.name}.${namespace}`;
  const { text, secrets } = deployedConfig(order, { url, folder: OPENFAAS_SECRETS, needsKubeconfig: true });
  const config: MountedSecret = { name: `${accountName(order)}-config`, from: { file: "function-config.yaml" } };
  const stack = {
    version: "1.0",
    provider: { name: "openfaas", gateway: "http://127.0.0.1:8080" },
    functions: {
      [fn.name]: {
        lang: "dockerfile",
        handler: ".",
        // `podferry build` has made the bundle, and the Dockerfile needs no template.
        skip_build: true,
        image,
        namespace,
        environment: { PODFERRY_CONFIG: `${OPENFAAS_SECRETS}/${config.name}` },
        secrets: [config, ...secrets].map(({ name }) => name),
        readonly_root_filesystem: true,
        requests: { cpu: "50m", memory: "96Mi" },
      },
    },
  };
  const create = ({ name, from }: MountedSecret): string =>
    `faas-cli secret create ${name} -n ${namespace} ` +
    ("file" in from ? `--from-file ${from.file}` : `--from-literal "$${from.variable}"`);
  return {
    files: {
      Dockerfile: dockerfile(NODE_IMAGE),
      "stack.yaml": toYaml(stack),
      "rbac.yaml": toYaml(...accountManifests(order)),
      ...(text && { "function-config.yaml": text }),
    },
    steps: [
      `docker build -t ${image} . && docker push ${image}`,
      `kubectl apply -f rbac.yaml   # and make KUBECONFIG_FILE for the service account ${accountName(order)}`,
      ...(text ? [] : ["# write this function's podferry.yaml as function-config.yaml, or build again with --config"]),
      ...[config, ...secrets].map(create),
      "faas-cli deploy -f stack.yaml",
      `# then, in the config of podferry up, give ${fn.name} that token and the url ${url}`,
    ],
  };
};
