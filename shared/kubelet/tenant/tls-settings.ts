import { constants } from "node:crypto";
import type { SecureContextOptions } from "node:tls";
import { pause } from "../../async/mod.ts";
import type { KubeletConfig } from "../../config/mod.ts";
import { type Logger, messageOf } from "../../diagnostics/mod.ts";
import { CONFIG_MAP } from "../../k8s/mod.ts";
import type { KubeClient } from "../../kube/mod.ts";
import { type KeyPair, readKeyPair } from "./key-pair.ts";

/** Where every API server publishes the authority that signs its clients. */
const CLIENT_AUTHORITY = { namespace: "kube-system", name: "extension-apiserver-authentication" };
const REFRESH_MS = 10_000;

/** The certificate that the server shows and the authority that it trusts. Both can change while it runs. */
export class TlsSettings {
  readonly #tenant: KubeClient;
  readonly #config: KubeletConfig;
  readonly #log: Logger;
  #pair?: KeyPair;
  #authority?: string;
  #problem?: string;

  constructor(tenant: KubeClient, config: KubeletConfig, log: Logger) {
    this.#tenant = tenant;
    this.#config = config;
    this.#log = log;
  }

  get current(): SecureContextOptions {
    return {
      ...this.#pair,
      // With no list at all, Node would trust the public authorities.
      ca: this.#authority ? [this.#authority] : [],
      // A cluster's authority may be an intermediate one.
      allowPartialTrustChain: true,
      // A resumed session would outlive a change of authority.
      secureOptions: constants.SSL_OP_NO_TICKET,
    };
  }

  async load(): Promise<void> {
    const { tls, advertise } = this.#config;
    if (tls && "certFile" in tls) this.#pair = readKeyPair(this.#tenant.name, tls);
    else this.#pair = await (await import("./certificates.ts")).selfSigned(advertise);
    await this.#refresh();
  }

  /** Calls back with each change, until the signal aborts. */
  async follow(onChange: (settings: SecureContextOptions) => void, signal: AbortSignal): Promise<void> {
    const { tls, advertise: address } = this.#config;
    if (tls && "signerName" in tls) {
      const use = (pair: KeyPair): void => {
        this.#pair = pair;
        onChange(this.current);
      };
      const { keepSigned } = await import("./signing.ts");
      void keepSigned({ tenant: this.#tenant, signerName: tls.signerName, address, log: this.#log }, use, signal);
    }
    await pause(REFRESH_MS, signal);
    while (!signal.aborted) {
      const before = JSON.stringify(this.current);
      await this.#refresh();
      if (JSON.stringify(this.current) !== before) onChange(this.current);
      await pause(REFRESH_MS, signal);
    }
  }

  /** Reads the authority and the key pair again. One that cannot be read keeps its last value. */
  async #refresh(): Promise<void> {
    const { tls } = this.#config;
    try {
      this.#authority = (await this.#tenant.get(CONFIG_MAP, CLIENT_AUTHORITY))?.data?.["client-ca-file"];
      if (tls && "certFile" in tls) this.#pair = readKeyPair(this.#tenant.name, tls);
      if (!this.#authority) throw new Error("the tenant publishes no client authority, so only tokens are let in");
      this.#problem = undefined;
    } catch (error) {
      if (messageOf(error) !== this.#problem) this.#log.warn(`the kubelet API's certificates: ${messageOf(error)}`);
      this.#problem = messageOf(error);
    }
  }
}
