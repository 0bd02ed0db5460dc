// A scene whose host lends storage. Classes are shared by all scenes, so each has its scene's ID in its name.
import { PERSISTENT_VOLUME, type Pod, STORAGE_CLASS, VOLUME_CLAIM, type VolumeClaim } from "../../shared/k8s/mod.ts";
import { hostNamespace, volumeNameFor } from "../../shared/policy/mod.ts";
import { type Scene, type SceneCluster, until } from "../support/mod.ts";

/** Gives a host a provisioner with these classes, and returns it with the keys of a link that lends them. */
export async function lend(scene: Scene, classes: Record<string, object>, host = scene.host) {
  const disks = await scene.workspace.lab.provisioner(host, { name: `${host.name}.example.test` });
  for (const [name, options] of Object.entries(classes)) await disks.addClass(classOf(scene, name), options);
  const storage = { classes: Object.keys(classes).map((name) => classOf(scene, name)) };
  return { disks, link: { storage, pods: { namespaces: `kubernetes.io/metadata.name=${scene.namespace}` } } };
}

export const classOf = ({ id }: Scene, name: string) => `${id}-${name}`;

export function offered(scene: Scene, name: string) {
  return until(`the tenant has the class ${name}`, () =>
    scene.tenant.get(STORAGE_CLASS, { name: classOf(scene, name) }),
  );
}

export function claimOf(scene: Scene, name: string, className = "fast", spec = {}, storage = "1Gi"): VolumeClaim {
  const size = { accessModes: ["ReadWriteOnce"], resources: { requests: { storage } } };
  return {
    ...VOLUME_CLAIM,
    metadata: { namespace: scene.namespace, name },
    spec: { storageClassName: classOf(scene, className), ...size, ...spec },
  };
}

export function mounting(claimName: string) {
  return {
    automountServiceAccountToken: false,
    volumes: [{ name: "data", persistentVolumeClaim: { claimName } }],
    containers: [{ name: "app", image: "example.test/app:1", volumeMounts: [{ name: "data", mountPath: "/data" }] }],
  };
}

/** Makes a claim, and runs a pod of the same name on it. A preset node spares the scheduler's second of waiting. */
export async function store(scene: Scene, wanted: VolumeClaim, spec: object = { nodeName: scene.node.name }) {
  const claim = await scene.tenant.create(wanted);
  const pod = await scene.launch(claim.metadata.name, { ...mounting(claim.metadata.name), ...spec });
  return { claim, pod, volume: await volumeOf(scene, pod) };
}

/** The real volume that a pod's host pod mounts. */
export async function volumeOf(scene: Scene, pod: Pod, host: SceneCluster = scene.host) {
  const { metadata, spec } = await scene.hostPodOf(pod, host);
  const name = spec.volumes.find((each) => each.persistentVolumeClaim).persistentVolumeClaim.claimName;
  return (await host.get(VOLUME_CLAIM, { namespace: metadata.namespace, name })).spec.volumeName;
}

export function hostClaimOf(scene: Scene, claim: VolumeClaim) {
  const namespace = hostNamespace(scene.tenant.name, scene.namespace);
  return scene.host.get(VOLUME_CLAIM, { namespace, name: volumeNameFor(claim) });
}

export function standInOf({ tenant }: Scene, claim: VolumeClaim) {
  return tenant.get(PERSISTENT_VOLUME, { name: volumeNameFor(claim) });
}

export async function giveUp(scene: Scene, { pod, claim }: { pod: Pod; claim: VolumeClaim }): Promise<void> {
  await scene.tenant.delete(pod, { gracePeriodSeconds: 0 });
  await scene.tenant.delete(claim);
  await until(`the claim ${claim.metadata.name} is gone`, async () => !(await scene.tenant.get(claim, claim.metadata)));
}
