export type { SimulatedNode } from "../../infra/lab/mod.ts";
export { isReady } from "../../shared/k8s/pod-state.ts";
export { test } from "./fixtures.ts";
export { type Nats, type NatsOptions, startNats, startNatsCluster } from "./nats.ts";
export { ROOT } from "./root.ts";
export type { Result, Run } from "./run.ts";
export type { Scene, SceneCluster, SceneOptions } from "./scene.ts";
export { stays, until } from "./until.ts";
export type { Workspace } from "./workspace.ts";
