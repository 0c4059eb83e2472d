package io.penstock.bench;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.locks.LockSupport;

/** Runs one round of a native benchmark whose server and client meet on a TCP port. */
final class NativeTool {
  private static final Duration LISTEN_PATIENCE = Duration.ofSeconds(30);
  private static final String LISTENING = "0A";

  private NativeTool() {}

  /** Starts both commands with {@code -p PORT} added, and returns what the client printed. */
  static List<String> run(
      List<String> server, List<String> client, Map<String, String> environment) {
    int port = freePort();
    try (Child listening = start(server, port, environment)) {
      long deadline = System.nanoTime() + LISTEN_PATIENCE.toNanos();
      while (listening.isAlive() && !isListening(port) && System.nanoTime() - deadline < 0) {
        LockSupport.parkNanos(2_000_000);
      }
      if (!listening.isAlive()) {
        throw new IllegalStateException(server.get(0) + " ended early: " + listening.finish());
      }
      try (Child connecting = start(client, port, environment)) {
        List<String> output = connecting.finish();
        listening.finish();
        return output;
      }
    }
  }

  private static Child start(List<String> words, int port, Map<String, String> environment) {
    List<String> command = new ArrayList<>(words);
    command.addAll(1, List.of("-p", Integer.toString(port)));
    return new Child(command.get(0), command, environment, line -> true);
  }

  private static int freePort() {
    try (ServerSocket socket = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
      return socket.getLocalPort();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Asks the kernel, since these servers take the first connection for their client. */
  private static boolean isListening(int port) {
    String suffix = String.format(Locale.ROOT, ":%04X", port);
    return Machine.lines("/proc/net/tcp").stream()
        .map(line -> line.strip().split(" +", -1))
        .anyMatch(fields -> fields[1].endsWith(suffix) && fields[3].equals(LISTENING));
  }
}
