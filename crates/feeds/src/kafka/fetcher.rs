//! Takes messages from librdkafka by the thousand. Its Rust wrapper takes one at a time, and reads
//! the clock and takes locks for each, which costs more than parsing it.

use std::ffi::{CStr, CString, c_void};
use std::ptr::{NonNull, null, null_mut};
use std::sync::Arc;
use std::time::Duration;

use rdkafka::TopicPartitionList;
use rdkafka::bindings::{self as c, rd_kafka_message_t, rd_kafka_queue_t};
use rdkafka::consumer::{BaseConsumer, Consumer};
use rdkafka::error::{KafkaError, KafkaResult};
use rdkafka::types::RDKafkaRespErr::RD_KAFKA_RESP_ERR_NO_ERROR as NO_ERROR;

use crate::Message;

const MOST_AT_ONCE: usize = 1024;

pub struct Fetcher {
    /// Has the partitions' messages and errors, and none of the client's other events.
    queue: NonNull<rd_kafka_queue_t>,
    pub consumer: BaseConsumer,
    /// That of the last message, which is most likely the next one's too.
    topic: Arc<str>,
}

// SAFETY: librdkafka's queues may be used from any thread.
unsafe impl Send for Fetcher {}

impl Fetcher {
    pub fn new(consumer: BaseConsumer, starts: &TopicPartitionList) -> KafkaResult<Self> {
        let client = consumer.client().native_ptr();
        let refused = || KafkaError::ClientCreation("it has no queue for its messages".to_owned());
        // SAFETY: the client outlives the queue, which `drop` destroys first.
        let queue = NonNull::new(unsafe { c::rd_kafka_queue_new(client) }).ok_or_else(refused)?;
        let own = Self { queue, consumer, topic: Arc::default() };
        for start in starts.elements() {
            let topic = CString::new(start.topic())?;
            // SAFETY: the handle is ours to destroy, and the forwarding outlasts it.
            unsafe {
                let handle =
                    c::rd_kafka_queue_get_partition(client, topic.as_ptr(), start.partition());
                NonNull::new(handle).ok_or_else(refused)?;
                c::rd_kafka_queue_forward(handle, queue.as_ptr());
                c::rd_kafka_queue_destroy(handle);
            }
        }
        own.consumer.assign(starts).map(|()| own)
    }

    /// Adds up to `most` messages, for which it waits no longer than `wait`.
    pub fn take(
        &mut self,
        most: usize,
        wait: Duration,
        into: &mut Vec<Message>,
    ) -> KafkaResult<()> {
        let (mut all, most) = ([null_mut(); MOST_AT_ONCE], most.min(MOST_AT_ONCE));
        // SAFETY: `all` has room for `most`.
        let count = unsafe {
            c::rd_kafka_consume_batch_queue(
                self.queue.as_ptr(),
                wait.as_millis() as i32,
                all.as_mut_ptr(),
                most,
            )
        };
        let mut outcome = Ok(());
        for &message in all.iter().take(usize::try_from(count).unwrap_or(0)) {
            // SAFETY: each of the first `count` is a message of ours, until it is destroyed.
            unsafe {
                match (*message).err {
                    NO_ERROR => into.push(owned(&*message, &mut self.topic)),
                    kind => outcome = outcome.and(Err(KafkaError::MessageConsumption(kind.into()))),
                }
                c::rd_kafka_message_destroy(message);
            }
        }
        // What the client itself has to say, such as that its broker is gone.
        outcome.and_then(|()| self.consumer.poll(Duration::ZERO).transpose().map(drop))
    }
}

impl Drop for Fetcher {
    fn drop(&mut self) {
        // SAFETY: nothing else has the queue.
        unsafe { c::rd_kafka_queue_destroy(self.queue.as_ptr()) }
    }
}

/// # Safety
/// `start` is null, or has `length` bytes.
unsafe fn bytes(start: *const c_void, length: usize) -> Option<Vec<u8>> {
    (!start.is_null()).then(|| unsafe { std::slice::from_raw_parts(start.cast(), length) }.to_vec())
}

/// # Safety
/// `message` is one that librdkafka has fetched, and no error.
unsafe fn owned(message: &rd_kafka_message_t, topic: &mut Arc<str>) -> Message {
    unsafe {
        let name = CStr::from_ptr(c::rd_kafka_topic_name(message.rkt));
        if topic.as_bytes() != name.to_bytes() {
            *topic = name.to_string_lossy().into();
        }
        let (mut all, mut headers) = (null_mut(), Vec::new());
        if c::rd_kafka_message_headers(message, &mut all) == NO_ERROR {
            let (mut key, mut value, mut length) = (null(), null(), 0);
            while c::rd_kafka_header_get_all(all, headers.len(), &mut key, &mut value, &mut length)
                == NO_ERROR
            {
                let key = CStr::from_ptr(key).to_string_lossy().into_owned();
                headers.push((key, bytes(value, length)));
            }
        }
        Message {
            key: bytes(message.key, message.key_len),
            value: bytes(message.payload, message.len),
            headers,
            topic: topic.clone(),
            partition: message.partition,
            offset: message.offset,
            millis: c::rd_kafka_message_timestamp(message, null_mut()),
        }
    }
}
