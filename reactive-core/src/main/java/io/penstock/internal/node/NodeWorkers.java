package io.penstock.internal.node;

import io.penstock.internal.net.Resolver;
import io.penstock.internal.net.WorkerPool;

/**
 * A node's threads for what may block or take long. Each kind has its own, so none waits for
 * another.
 */
final class NodeWorkers {
  private static final int MAX_LOOK_UPS = 32;

  /** A few at least, since a trust manager or the supplier of contexts may wait. */
  private static final int MAX_TLS_STEPS = Math.max(4, Runtime.getRuntime().availableProcessors());

  final WorkerPool tls = new WorkerPool("tls", MAX_TLS_STEPS);
  final WorkerPool files = new WorkerPool("files", 2);
  private final WorkerPool names = new WorkerPool("names", MAX_LOOK_UPS);
  final Resolver resolver = new Resolver(names);

  void close() {
    tls.close();
    files.close();
    names.close();
  }
}
