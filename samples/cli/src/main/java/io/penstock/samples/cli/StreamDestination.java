package io.penstock.samples.cli;

import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import org.jspecify.annotations.Nullable;

/** Standard output, a FIFO or a device: written in place, with nothing to take back. */
final class StreamDestination implements Destination {
  private final @Nullable Path path;
  private @Nullable FileChannel channel;

  /** Writes to a path, or without one to standard output. */
  StreamDestination(@Nullable Path path) {
    this.path = path;
  }

  @Override
  public FileChannel channel() throws IOException {
    if (channel == null) {
      channel =
          path == null
              ? new FileOutputStream(FileDescriptor.out).getChannel()
              : FileChannel.open(
                  path,
                  Files.isRegularFile(path) ? StandardOpenOption.APPEND : StandardOpenOption.WRITE);
    }
    return channel;
  }

  @Override
  public void commit() throws IOException {
    channel().close();
  }

  /** Leaves the channel to the end of the process, since a write may be stuck in it. */
  @Override
  public void close() {}
}
