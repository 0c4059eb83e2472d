/**
 * Backpressure on the sending side: operations, lanes, the pending queue, the completion queues,
 * and the demand on sources. It knows no wire format. All state belongs to one progress thread.
 */
@NullMarked
package io.penstock.internal.flow;

import org.jspecify.annotations.NullMarked;
