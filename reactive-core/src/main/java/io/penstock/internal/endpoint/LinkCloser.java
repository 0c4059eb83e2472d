package io.penstock.internal.endpoint;

import io.penstock.Endpoint;
import io.penstock.internal.loop.ProgressLoop;
import io.penstock.internal.receive.Rendezvous;
import io.penstock.internal.rma.ExportedRegions;
import io.penstock.internal.wire.ErrorFrame;
import io.penstock.internal.wire.Frame;
import io.penstock.internal.wire.FrameWriter;
import io.penstock.spi.Link;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Closes an endpoint's link, and frees the memory that the peer knows the address of once it can no
 * longer reach that.
 */
final class LinkCloser {
  private static final Logger LOG = LoggerFactory.getLogger(LinkCloser.class);

  private final ProgressLoop loop;
  private final Link link;
  private final FrameWriter writer;
  private final ExportedRegions exports;
  private final Rendezvous rendezvous;
  private boolean closed;

  LinkCloser(
      ProgressLoop loop,
      Link link,
      FrameWriter writer,
      ExportedRegions exports,
      Rendezvous rendezvous) {
    this.loop = loop;
    this.link = link;
    this.writer = writer;
    this.exports = exports;
    this.rendezvous = rendezvous;
  }

  /** Says why the endpoint ends, if there is room for that. */
  void tellPeer(Ending ending, Endpoint endpoint) {
    try {
      if (ending.isNews()) {
        writer.reopen();
        ErrorFrame.write(writer, Frame.ABORT, 0, ending.cause());
        writer.flush();
      }
    } catch (RuntimeException e) {
      LOG.debug("{}: cannot tell the peer why it ends", endpoint, e);
    }
  }

  void close(Endpoint endpoint) {
    writer.close();
    Runnable free = this::onUnreachable;
    Runnable unreachable = () -> loop.execute(free);
    // Never twice, even if it threw: by then a descriptor's number may be another's.
    if (closed) {
      return;
    }
    closed = true;
    try {
      link.close(unreachable);
    } catch (RuntimeException e) {
      LOG.error(
          "{}: closing the link failed, so memory that the peer could reach stays reserved",
          endpoint,
          e);
    }
  }

  private void onUnreachable() {
    exports.releaseAll();
    rendezvous.onUnreachable();
    loop.release();
  }
}
