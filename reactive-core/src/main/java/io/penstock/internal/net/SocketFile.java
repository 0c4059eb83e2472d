package io.penstock.internal.net;

import io.penstock.PenstockException;
import io.penstock.PenstockException.Reason;
import java.io.IOException;
import java.net.ConnectException;
import java.net.StandardProtocolFamily;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.SocketChannel;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The file behind a Unix listener. */
public final class SocketFile {
  private static final Logger LOG = LoggerFactory.getLogger(SocketFile.class);
  private static final int TYPE_MASK = 0xF000;
  private static final int TYPE_SOCKET = 0xC000;

  private SocketFile() {}

  /**
   * Removes a socket file that nobody listens on, as a killed process leaves it. Other files stay.
   */
  public static void removeIfStale(UnixDomainSocketAddress address) {
    Path path = address.getPath();
    try {
      if (((Integer) Files.getAttribute(path, "unix:mode", LinkOption.NOFOLLOW_LINKS) & TYPE_MASK)
          != TYPE_SOCKET) {
        throw new PenstockException(
            Reason.BIND_FAILED, path + " exists and is not a socket; choose another path");
      }
      if (refuses(address)) {
        Files.deleteIfExists(path);
      }
    } catch (NoSuchFileException e) {
      LOG.trace("{} is free", path);
    } catch (IOException e) {
      LOG.debug("cannot tell whether {} is in use, so it stays", path, e);
    }
  }

  /**
   * Removes the file of a listener that has just closed, unless something else has taken its path.
   */
  public static void removeOwn(UnixDomainSocketAddress address) {
    try {
      removeIfStale(address);
    } catch (PenstockException e) {
      LOG.debug("the socket file was replaced", e);
    }
  }

  private static boolean refuses(UnixDomainSocketAddress address) throws IOException {
    try (SocketChannel probe = SocketChannel.open(StandardProtocolFamily.UNIX)) {
      probe.configureBlocking(false);
      probe.connect(address);
      return false;
    } catch (ConnectException e) {
      return true;
    }
  }
}
