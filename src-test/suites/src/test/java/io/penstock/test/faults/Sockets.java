package io.penstock.test.faults;

import io.penstock.test.harness.Scale;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.SocketException;

/** Plain loopback sockets, with which tests play the other end. */
final class Sockets {
  private Sockets() {}

  static ServerSocket listen() throws IOException {
    ServerSocket server =
        new ServerSocket(0, 50, InetAddress.getByAddress(new byte[] {127, 0, 0, 1}));
    server.setSoTimeout((int) Scale.TIMEOUT.toMillis());
    return server;
  }

  static String address(ServerSocket server) {
    return "127.0.0.1:" + server.getLocalPort();
  }

  static Socket connect(String address) throws IOException {
    int colon = address.lastIndexOf(':');
    Socket socket =
        new Socket(address.substring(0, colon), Integer.parseInt(address.substring(colon + 1)));
    socket.setSoTimeout((int) Scale.TIMEOUT.toMillis());
    socket.setTcpNoDelay(true);
    return socket;
  }

  /** Returns all that comes until the other end closes or resets the connection. */
  static byte[] readToEnd(Socket socket) throws IOException {
    ByteArrayOutputStream all = new ByteArrayOutputStream();
    try {
      socket.getInputStream().transferTo(all);
    } catch (SocketException reset) {
      return all.toByteArray();
    }
    return all.toByteArray();
  }
}
