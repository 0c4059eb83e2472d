package io.penstock.samples.cli;

import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.PosixFileAttributeView;
import java.nio.file.attribute.PosixFileAttributes;
import java.nio.file.attribute.PosixFilePermissions;
import java.security.SecureRandom;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * A regular file: written under a hidden name beside it, and renamed once it is whole and on disk.
 */
final class FileDestination implements Destination {
  private final Path target;
  private final Path partial;
  private final FileChannel channel;

  FileDestination(Path target) throws IOException {
    this.target = target;
    partial =
        target.resolveSibling(
            ".penstock-" + Long.toHexString(new SecureRandom().nextLong()) + ".part");
    // The umask decides for a new file. One that replaces another is private until it is whole.
    String mode = existing() == null ? "rw-rw-rw-" : "rw-------";
    Runtime.getRuntime().addShutdownHook(new Thread(this::close));
    channel =
        FileChannel.open(
            partial,
            Set.of(StandardOpenOption.CREATE_NEW, StandardOpenOption.WRITE),
            PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString(mode)));
  }

  @Override
  public FileChannel channel() {
    return channel;
  }

  @Override
  public void commit() throws IOException {
    channel.force(true);
    channel.close();
    PosixFileAttributes old = existing();
    if (old != null) {
      inherit(old);
    }
    Files.move(partial, target, StandardCopyOption.ATOMIC_MOVE);
  }

  /** May race {@link #commit}: the kernel lets either the rename or the removal have the file. */
  @Override
  public void close() {
    try {
      if (Files.exists(partial)) {
        Files.deleteIfExists(partial);
      }
    } catch (IOException e) {
      Terminal.status("penstock: " + Failure.cannot("remove " + partial, e).getMessage());
    }
  }

  private @Nullable PosixFileAttributes existing() throws IOException {
    try {
      return Files.readAttributes(target, PosixFileAttributes.class);
    } catch (NoSuchFileException absent) {
      return null;
    }
  }

  private void inherit(PosixFileAttributes old) throws IOException {
    PosixFileAttributeView view = Files.getFileAttributeView(partial, PosixFileAttributeView.class);
    try {
      view.setGroup(old.group());
      view.setOwner(old.owner());
    } catch (FileSystemException notAllowed) {
      Terminal.status(target + " changes its owner or group: this user may not keep them");
    }
    view.setPermissions(old.permissions());
  }
}
