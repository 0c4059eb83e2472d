package io.penstock.test.calls;

import io.penstock.test.harness.Scale;
import io.penstock.test.harness.Waits;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.concurrent.CountDownLatch;

/**
 * Passes one plain connection on to a listener, but holds the caller's verdict on the transport and
 * all that follows. So the caller has its endpoint, and the listener is still in the handshake.
 */
final class LateVerdict implements AutoCloseable {
  private static final int MAGIC_LENGTH = 8;
  private static final int HEADER_LENGTH = 3;
  private static final int ACCEPT = 6;

  private final ServerSocket server = new ServerSocket(0, 1, InetAddress.getLoopbackAddress());
  private final CountDownLatch released = new CountDownLatch(1);

  LateVerdict(String target) throws IOException {
    server.setSoTimeout((int) Scale.TIMEOUT.toMillis());
    int port = Integer.parseInt(target.substring(target.lastIndexOf(':') + 1));
    var unused =
        Waits.inNewThread(
            () -> {
              try (Socket caller = server.accept();
                  Socket listener = new Socket(server.getInetAddress(), port)) {
                var unusedForward = Waits.inNewThread(() -> forward(caller, listener));
                return listener.getInputStream().transferTo(caller.getOutputStream());
              }
            });
  }

  private long forward(Socket caller, Socket listener) throws IOException, InterruptedException {
    InputStream in = caller.getInputStream();
    OutputStream out = listener.getOutputStream();
    out.write(in.readNBytes(MAGIC_LENGTH));
    byte[] header = in.readNBytes(HEADER_LENGTH);
    while (header[2] != ACCEPT) {
      out.write(header);
      out.write(in.readNBytes(Byte.toUnsignedInt(header[0]) | header[1] << 8));
      header = in.readNBytes(HEADER_LENGTH);
    }
    released.await();
    out.write(header);
    return in.transferTo(out);
  }

  String address() {
    return "127.0.0.1:" + server.getLocalPort();
  }

  void release() {
    released.countDown();
  }

  @Override
  public void close() throws IOException {
    release();
    server.close();
  }
}
