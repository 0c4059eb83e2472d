/** Messages of one id or stream: credit, parts, large messages, and delivery on demand. */
@NullMarked
package io.penstock.internal.message;

import org.jspecify.annotations.NullMarked;
