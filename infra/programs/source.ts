/** The folders of one installation, and how it reports progress. */
export interface Installation {
  /** Does not exist yet. The programs go into its `bin`. */
  prefix: string;
  /** An empty folder for downloads, on the same file system. */
  scratch: string;
  progress(line: string): void;
  signal?: AbortSignal;
}

/** A place from which one package can be installed on this machine. */
export interface Source {
  name: string;
  install(installation: Installation): Promise<void>;
}
