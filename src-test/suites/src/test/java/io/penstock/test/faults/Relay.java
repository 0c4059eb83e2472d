package io.penstock.test.faults;

import io.penstock.test.harness.Waits;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.SocketException;
import java.util.concurrent.Future;

/** Passes one connection on to a listener, records both directions, and may change one byte. */
final class Relay implements AutoCloseable {
  static final int UNCHANGED = -1;

  private final ServerSocket server = Sockets.listen();
  private final ByteArrayOutputStream fromCaller = new ByteArrayOutputStream();
  private final ByteArrayOutputStream fromListener = new ByteArrayOutputStream();
  private final Future<?> running;

  /** Starts to relay, and inverts the byte at this place in each direction. */
  Relay(String target, int changedPosition) throws IOException {
    running =
        Waits.inNewThread(
            () -> {
              try (Socket caller = server.accept();
                  Socket listener = Sockets.connect(target)) {
                caller.setTcpNoDelay(true);
                Future<?> back =
                    Waits.inNewThread(() -> pass(listener, caller, fromListener, changedPosition));
                pass(caller, listener, fromCaller, changedPosition);
                return back.get();
              }
            });
  }

  private static Void pass(
      Socket from, Socket to, ByteArrayOutputStream record, int changedPosition)
      throws IOException {
    try {
      InputStream in = from.getInputStream();
      byte[] buffer = new byte[4096];
      for (int count = in.read(buffer); count >= 0; count = in.read(buffer)) {
        int index = changedPosition - record.size();
        if (index >= 0 && index < count) {
          buffer[index] = (byte) ~buffer[index];
        }
        record.write(buffer, 0, count);
        to.getOutputStream().write(buffer, 0, count);
      }
      to.shutdownOutput();
    } catch (SocketException reset) {
      to.close();
    }
    return null;
  }

  String address() {
    return Sockets.address(server);
  }

  byte[] fromCaller() {
    return fromCaller.toByteArray();
  }

  byte[] fromListener() {
    return fromListener.toByteArray();
  }

  /** Waits for both ends to have closed. */
  @Override
  public void close() throws IOException {
    try (server) {
      Waits.result(running);
    }
  }
}
