/** Takes the place of shared/kube/auth-provider.ts in a bundle, which that would make twice as large. */
export function authProvider(): never {
  throw new Error("a built function takes no auth-provider: give its kubeconfig a token, a certificate or exec");
}
