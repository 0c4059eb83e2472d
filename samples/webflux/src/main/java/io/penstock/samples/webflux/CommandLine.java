package io.penstock.samples.webflux;

import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;

/**
 * The parsed arguments.
 *
 * @param settings Spring properties, each as {@code --name=value}
 */
record CommandLine(Role role, List<String> settings) {
  static final String USAGE =
      """
      usage: penstock webflux [gateway | engine] [--port N] [--PROPERTY=VALUE]...

      Starts a WebFlux gateway and its engine as two JVMs on loopback, or only the one named.

        --port N                        the HTTP port; 0 picks one (default 8080)
        --penstock.address=HOST:PORT    where the engine listens (alone: 127.0.0.1:7400)
        --penstock.transports=NAME,...  cma, verbs or tcp (default: the best that works)
        --penstock.blobs.max-size=SIZE  the largest blob (default 1GB)
        --penstock.blobs.capacity=SIZE  all blobs together (default 2GB)

      docs/webflux.md lists the other properties.
      """;

  enum Role {
    BOTH,
    GATEWAY,
    ENGINE,
    HELP
  }

  static CommandLine parse(String... args) {
    Role role = Role.BOTH;
    List<String> settings = new ArrayList<>();
    for (Iterator<String> rest = List.of(args).iterator(); rest.hasNext(); ) {
      String arg = rest.next();
      if (arg.equals("--help") || arg.equals("-h")) {
        return new CommandLine(Role.HELP, List.of());
      } else if (arg.equals("gateway") && role == Role.BOTH) {
        role = Role.GATEWAY;
      } else if (arg.equals("engine") && role == Role.BOTH) {
        role = Role.ENGINE;
      } else if (arg.equals("--port")) {
        setPort(settings, rest.hasNext() ? rest.next() : "");
      } else if (arg.startsWith("--port=")) {
        setPort(settings, arg.substring("--port=".length()));
      } else if (arg.matches("--[^=.]+\\.[^=]+=.*")) {
        settings.add(arg);
      } else {
        throw new IllegalArgumentException("unexpected argument '" + arg + "'");
      }
    }
    return new CommandLine(role, List.copyOf(settings));
  }

  private static void setPort(List<String> settings, String port) {
    if (!port.matches("[0-9]{1,5}") || Integer.parseInt(port) > 65_535) {
      throw new IllegalArgumentException(
          "--port takes a number from 0 to 65535, not '" + port + "'");
    }
    settings.removeIf(setting -> setting.startsWith("--server.port="));
    settings.add("--server.port=" + Integer.parseInt(port));
  }
}
