"""Signs webhook requests as their senders do."""

import base64
import hmac
import time


def signed(hook, message_id, body, age=0, event="push"):
    """The headers for a body, in the scheme of a hook's JSON."""
    secret, now = hook["secret"], time.time() - age

    def mac(key, *parts):
        return hmac.digest(key, ".".join(map(str, parts)).encode(), "sha256")

    if hook["webhook"] == "standard":
        key = base64.b64decode(secret.removeprefix("whsec_"))
        signature = base64.b64encode(mac(key, message_id, int(now), body)).decode()
        return {
            "webhook-id": message_id,
            "webhook-timestamp": str(int(now)),
            "webhook-signature": f"v1,{signature}",
        }
    if hook["webhook"] == "github":
        return {
            "X-GitHub-Delivery": message_id,
            "X-GitHub-Event": event,
            "X-Hub-Signature-256": "sha256=" + mac(secret.encode(), body).hex(),
        }
    return {
        "X-Sapiom-Event-Id": message_id,
        "X-Sapiom-Timestamp": str(int(now * 1000)),
        "X-Sapiom-Signature": mac(secret.encode(), int(now * 1000), message_id, body).hex(),
    }


def post_hook(home, hook, message_id, body="{}", port=None, **options):
    headers = signed(hook, message_id, body, **options)
    return home.http("POST", hook["path"], body.encode(), headers, port)
