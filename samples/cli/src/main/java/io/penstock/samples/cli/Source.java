package io.penstock.samples.cli;

import java.io.FileDescriptor;
import java.io.FileInputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;

/** What {@code send} reads: a file, a pipe, a device or standard input. */
final class Source implements AutoCloseable {
  static final long UNKNOWN_SIZE = -1;

  /**
   * Ctrl-C ends a whole pipeline, and the end of the input may get here before the JVM has acted on
   * the signal. This pause keeps a stream that was cut short from passing for a whole one.
   */
  private static final long SIGNAL_MILLIS = 100;

  private final String name;
  private final FileChannel channel;
  private final long size;
  private final CountDownLatch stopping = new CountDownLatch(1);

  private Source(String name, FileChannel channel, long size) {
    this.name = name;
    this.channel = channel;
    this.size = size;
    Runtime.getRuntime().addShutdownHook(new Thread(stopping::countDown));
  }

  static Source open(String file) {
    if (file.equals("-")) {
      return new Source(
          "standard input", new FileInputStream(FileDescriptor.in).getChannel(), UNKNOWN_SIZE);
    }
    try {
      Path path = Path.of(file);
      BasicFileAttributes attributes = Files.readAttributes(path, BasicFileAttributes.class);
      if (attributes.isDirectory()) {
        throw new Failure(
            "'" + file + "' is a folder; name a file, or pipe `tar c` into `send ADDRESS -`");
      }
      return new Source(
          file,
          FileChannel.open(path),
          attributes.isRegularFile() ? attributes.size() : UNKNOWN_SIZE);
    } catch (IOException e) {
      throw Failure.cannot("read " + file, e);
    }
  }

  /** Returns the size to expect. It is a hint: files under {@code /proc} claim to be empty. */
  long size() {
    return size;
  }

  /** Reads what is there, and returns its length, or -1 at a true end. */
  int read(ByteBuffer into) throws InterruptedException {
    try {
      int length = channel.read(into);
      while (length == 0) {
        // An empty pipe that another process has made non-blocking.
        Thread.sleep(1);
        length = channel.read(into);
      }
      if (length < 0) {
        checkEnd();
      }
      return length;
    } catch (IOException e) {
      throw Failure.cannot("read " + name, e);
    }
  }

  private void checkEnd() throws IOException, InterruptedException {
    if (size == UNKNOWN_SIZE) {
      if (stopping.await(SIGNAL_MILLIS, TimeUnit.MILLISECONDS)) {
        throw new Failure("stopped by a signal");
      }
    } else if (channel.size() != size) {
      throw new Failure(
          name
              + " changed its size while it was read; to send it anyway, give it as standard input");
    }
  }

  @Override
  public void close() throws IOException {
    // Closing a pipe's channel would wait for a read that may never return.
    if (size != UNKNOWN_SIZE) {
      channel.close();
    }
  }
}
