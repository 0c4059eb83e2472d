/**
 * What a transport implements. <b>Unstable:</b> it may change in any release, and is outside the
 * compatibility promise.
 *
 * <p>A transport knows nothing of Reactor, credit or keys. It carries packets in order, and may
 * move bytes between addresses; core relays whatever it cannot do. Unless a method says otherwise,
 * all calls in both directions happen on one progress thread, and none may block. Failures are
 * {@link io.penstock.PenstockException}s.
 */
@NullMarked
package io.penstock.spi;

import org.jspecify.annotations.NullMarked;
