package io.penstock.samples.cli;

import io.penstock.Listener;
import io.penstock.Node;

/** Listens for a command that Ctrl-C may end. */
final class Listeners {
  private Listeners() {}

  /** Listens, and says where. */
  static Listener open(Node node, String address) {
    Listener listener = node.listen(address).blockOptional().orElseThrow();
    // A signal ends the JVM without closing the node, which would leave a unix: socket's file.
    Runtime.getRuntime().addShutdownHook(new Thread(listener::close));
    Terminal.status("listening on " + listener.address());
    return listener;
  }
}
