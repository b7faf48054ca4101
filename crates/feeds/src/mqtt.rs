//! MQTT 3.1.1.

use std::sync::Arc;
use std::sync::mpsc::{Receiver, sync_channel};
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use penstock_core::{Error, Result, Secret, quoted};
use penstock_databases::{Security, Tls};
use rumqttc::{
    Client, ConnectionError, Event, MqttOptions, Outgoing, Packet, Publish, QoS,
    SubscribeReasonCode, Transport,
};

use crate::{Feed, MOST_BYTES, Message, Outlet, PATIENCE, Polled, Progress, unavailable};

const LARGEST_PACKET: usize = 16 << 20;
const QUEUE: usize = 10_000;
/// The one key of its progress.
const MESSAGES: &str = "messages";

#[derive(Clone)]
pub struct Broker {
    pub uri: String,
    pub user: String,
    pub password: Secret,
    /// 0, 1 or 2.
    pub quality: u8,
}

/// A connection, and what has come of it. The first error ends it.
struct Link {
    client: Client,
    events: Receiver<Result<Event>>,
    quality: QoS,
}

impl Broker {
    /// The broker keeps a `lasting` session's messages while its client is away.
    fn connect(&self, name: &str, is_lasting: bool) -> Result<Link> {
        let url = url::Url::parse(&self.uri).ok().filter(|own| {
            ["tcp", "ssl", "mqtt", "mqtts"].contains(&own.scheme())
                && own.username().is_empty()
                && own.password().is_none()
        });
        let url = url.ok_or_else(|| {
            Error::invalid("an MQTT server is given as tcp://host:port or ssl://host:port")
        })?;
        if name.trim().is_empty() {
            return Err(Error::invalid("an MQTT client needs a name"));
        }
        let is_secure = ["ssl", "mqtts"].contains(&url.scheme());
        let mut options = MqttOptions::new(
            name,
            url.host_str().unwrap_or_default(),
            url.port().unwrap_or(if is_secure { 8883 } else { 1883 }),
        );
        options
            .set_clean_session(!is_lasting)
            .set_manual_acks(true)
            .set_max_packet_size(LARGEST_PACKET, LARGEST_PACKET);
        if is_secure {
            let tls = Tls { security: Security::Verified, authority: None };
            options.set_transport(Transport::tls_with_config(tls.client()?.into()));
        }
        if !self.user.is_empty() {
            options.set_credentials(&self.user, self.password.expose());
        }
        let quality = rumqttc::qos(self.quality)
            .map_err(|_| Error::invalid("the quality of service is 0, 1 or 2"))?;
        let ((client, mut connection), (sender, events), uri) =
            (Client::new(options, QUEUE), sync_channel(QUEUE * 4), self.uri.clone());
        let fault = move |cause: ConnectionError| match cause {
            ConnectionError::ConnectionRefused(_) | ConnectionError::Tls(_) => {
                Error::failed(format!("MQTT at {uri}: {cause}"))
            }
            _ => unavailable(format!("MQTT at {uri}: {cause}")),
        };
        let listen = move || {
            for event in connection.iter() {
                let is_last = matches!(event, Err(_) | Ok(Event::Outgoing(Outgoing::Disconnect)));
                if sender.send(event.map_err(&fault)).is_err() || is_last {
                    break;
                }
            }
        };
        std::thread::Builder::new().spawn(listen).map_err(Error::internal)?;
        Ok(Link { client, events, quality })
    }
}

impl Link {
    fn next(&self) -> Result<Event> {
        self.events
            .recv_timeout(PATIENCE)
            .map_err(|_| unavailable("the MQTT server does not answer"))?
    }

    /// Why the connection no longer takes requests.
    fn ending(&self) -> Error {
        self.events
            .try_iter()
            .find_map(Result::err)
            .unwrap_or_else(|| unavailable("the MQTT connection is lost"))
    }
}

impl Drop for Link {
    fn drop(&mut self) {
        // Lets the confirmations before it leave.
        if self.client.try_disconnect().is_ok() {
            while self.events.recv_timeout(Duration::from_secs(1)).is_ok() {}
        }
    }
}

/// Acknowledges a message only once it is confirmed, so the broker sends the others again.
pub struct Reader {
    broker: Broker,
    name: String,
    topic: String,
    link: Option<Link>,
    unconfirmed: Vec<Publish>,
    /// How many of those the last poll gave.
    given: usize,
    /// Where that poll ended.
    reached: i64,
}

impl Reader {
    pub fn new(broker: Broker, name: String, topic: String) -> Self {
        Self { broker, name, topic, link: None, unconfirmed: Vec::new(), given: 0, reached: 0 }
    }

    fn receive(&mut self) -> Result<()> {
        let (link, mut is_subscribed) = match self.link.take() {
            Some(link) => (link, true),
            None => {
                self.unconfirmed.retain(|own| own.qos == QoS::AtMostOnce);
                let link = self.broker.connect(&self.name, true)?;
                // A handshake of quality 2 could not be finished after a crash.
                let quality = if link.quality == QoS::AtMostOnce {
                    QoS::AtMostOnce
                } else {
                    QoS::AtLeastOnce
                };
                link.client.subscribe(&self.topic, quality).map_err(|_| {
                    Error::invalid(format!("{} is no MQTT topic", quoted(&self.topic)))
                })?;
                (link, false)
            }
        };
        let mut bytes: usize = self.unconfirmed.iter().map(|own| own.payload.len()).sum();
        while bytes < MOST_BYTES
            && let Some(event) =
                if is_subscribed { link.events.try_recv().ok() } else { Some(link.next()) }
        {
            match event? {
                Event::Incoming(Packet::Publish(own)) => {
                    bytes += own.payload.len();
                    self.unconfirmed.push(own);
                }
                Event::Incoming(Packet::SubAck(own))
                    if own.return_codes.contains(&SubscribeReasonCode::Failure) =>
                {
                    return Err(Error::failed(format!(
                        "the MQTT server refuses the topic {}",
                        quoted(&self.topic)
                    )));
                }
                Event::Incoming(Packet::SubAck(_)) => is_subscribed = true,
                _ => {}
            }
        }
        self.link = Some(link);
        Ok(())
    }
}

impl Feed<Message> for Reader {
    fn poll(&mut self, from: &Progress, most: usize) -> Result<Polled<Message>> {
        self.receive()?;
        self.given = self.unconfirmed.len().min(most);
        let (before, millis) = (
            from.get(MESSAGES).copied().unwrap_or(0),
            SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_millis() as i64,
        );
        let message = |(own, offset): (&Publish, i64)| Message {
            value: Some(own.payload.to_vec()),
            topic: Arc::from(&*own.topic),
            offset,
            millis,
            ..Message::default()
        };
        let items = self.unconfirmed[..self.given].iter().zip(before..).map(message).collect();
        self.reached = before + self.given as i64;
        Ok(Polled {
            items,
            progress: [(MESSAGES.to_owned(), self.reached)].into(),
            lag: (self.unconfirmed.len() - self.given) as u64,
        })
    }

    fn confirm(&mut self, reached: &Progress) -> Result<()> {
        // The last poll may have been thrown away, as when another source failed after it.
        if reached.get(MESSAGES) != Some(&self.reached) {
            return Ok(());
        }
        let given = std::mem::take(&mut self.given).min(self.unconfirmed.len());
        let stored = Vec::from_iter(self.unconfirmed.drain(..given));
        // A link that fails is not put back, so the next poll connects again.
        let Some(link) = self.link.take() else { return Ok(()) };
        for message in &stored {
            // The requests move on only while the events are taken.
            while link.client.try_ack(message).is_err() {
                if let Event::Incoming(Packet::Publish(own)) = link.next()? {
                    self.unconfirmed.push(own);
                }
            }
        }
        self.link = Some(link);
        Ok(())
    }

    fn has_news(&mut self) -> Result<bool> {
        self.receive().map(|()| self.unconfirmed.len() > self.given)
    }
}

pub struct Writer {
    link: Link,
    retains: bool,
    pending: usize,
}

impl Writer {
    pub fn new(broker: &Broker, retains: bool) -> Result<Self> {
        let name = format!("penstock{}", &uuid::Uuid::new_v4().simple().to_string()[..15]);
        Ok(Self { link: broker.connect(&name, false)?, retains, pending: 0 })
    }

    fn wait_until(&mut self, pending: usize) -> Result<()> {
        while self.pending > pending {
            self.pending -= usize::from(match self.link.next()? {
                Event::Outgoing(Outgoing::Publish(_)) => self.link.quality == QoS::AtMostOnce,
                event => matches!(event, Event::Incoming(Packet::PubAck(_) | Packet::PubComp(_))),
            });
        }
        Ok(())
    }
}

impl Outlet for Writer {
    fn send(&mut self, message: &Message) -> Result<()> {
        let (Some(value), true) =
            (&message.value, rumqttc::valid_topic(&message.topic) && !message.topic.is_empty())
        else {
            return Err(Error::bad_value(
                "an MQTT message needs a value, and a topic without wildcards",
            ));
        };
        if value.len() + message.topic.len() + 16 > LARGEST_PACKET {
            return Err(Error::limit("an MQTT message may take up to 16 MB"));
        }
        self.link
            .client
            .publish(&*message.topic, self.link.quality, self.retains, value.clone())
            .map_err(|_| self.link.ending())?;
        self.pending += 1;
        self.wait_until(QUEUE / 10)
    }

    fn flush(&mut self) -> Result<()> {
        self.wait_until(0)
    }
}
